// Empty tasks, one after another, on a pool of one thread. Argument: the method.
import { strictEqual } from 'node:assert';
import { Piscina } from 'piscina';
import { ALONE, timeCalls } from '../workload/timing.ts';

const filename = new URL('piscina-task.js', import.meta.url).href;
const pool = new Piscina({ filename, minThreads: 1, maxThreads: 1 });
const trial = { call: () => pool.run(undefined), check: (result: unknown) => strictEqual(result, 1) };
console.log(JSON.stringify(await timeCalls(ALONE, trial, JSON.parse(process.argv[2]), true)));
await pool.destroy();
