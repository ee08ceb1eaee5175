import type { Bench } from '../harness/bench.ts';
import { ISOLATIONS, type Isolation, shoalRun } from '../harness/commands.ts';
import { CONTENDERS } from '../harness/contenders.ts';
import { median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import type { Repetitions } from '../jobs/repetition.ts';
import { timeFigure } from '../report/figures.ts';
import { cellsOf, floats, MiB } from '../workload/cell.ts';
import type { Timing } from '../workload/timing.ts';

/** In the order in which `measure` returns them, each as a small and a large case. */
const CASES = ['broadcast of 32 MiB', 'allReduce of 32 MiB', '500 rounds', '50 groups'];
const CELLS = cellsOf(['broadcast', 'allReduce'], [32 * MiB, 320 * MiB].map(floats));
const SHAPES = [
  ...[500, 5000].map((rounds) => ({ groups: 1, rounds })),
  ...[50, 500].map((groups) => ({ groups, rounds: 1 })),
];
const CROWDS = { process: 64, thread: 256 };

async function measure(bench: Bench, isolation: Isolation): Promise<(number[] | undefined)[]> {
  const plan = { members: 4, cells: CELLS, method: bench.method, acrossHosts: false };
  const bytes = await bench.launch<Timing[]>(`Shoal ${isolation}, bytes`, CONTENDERS[isolation].command(plan));
  const repetitions: Repetitions = { shapes: SHAPES, passes: bench.options.quick ? 1 : 3 };
  const command = shoalRun('bench/jobs/repetition.ts', isolation, [JSON.stringify(repetitions)]);
  const repeated = await bench.launch<number[][]>(`Shoal ${isolation}, rounds and groups`, command);
  return [...CELLS.map((_, index) => bytes?.value[index].samples), ...(repeated?.value ?? [])];
}

async function checkCrowd(bench: Bench, isolation: Isolation): Promise<Check> {
  const count = CROWDS[isolation];
  const check: Check = {
    target: 'P10',
    what: `${isolation}, a group of ${count} works`,
    value: Number.NaN,
    unit: ' members',
    goal: { atLeast: count },
  };
  if (!bench.wants(isolation) || bench.options.quick) return check;
  const command = shoalRun('bench/jobs/crowd.js', isolation, [String(count)]);
  return {
    ...check,
    value: (await bench.launch<number>(`Shoal ${isolation} with ${count} members`, command))?.value ?? 0,
  };
}

export const growth: Suite = {
  name: 'growth',
  title: 'Growth',
  async run(bench) {
    const rows: string[][] = [];
    const checks: Check[] = [];
    for (const isolation of ISOLATIONS) {
      const samples = bench.wants(isolation) ? await measure(bench, isolation) : [];
      for (const [index, name] of CASES.entries()) {
        const [small, large] = samples.slice(index * 2);
        const what = `${isolation}, ${name}`;
        rows.push([what, timeFigure(small, 'ms'), timeFigure(large, 'ms')]);
        const value = median(large) / median(small);
        checks.push({ target: 'P10', what: `${what}: cost of ten times that`, value, goal: { atMost: 11 } });
      }
      checks.push(await checkCrowd(bench, isolation));
    }
    return {
      method:
        'Four members on one host. A round is an allReduce of one number. The groups all exist at once, with the same ' +
        'members and one round each. Rounds and groups are timed from declaration to removal. In the largest groups, ' +
        'which run a JavaScript job, every member checks a broadcast and a sum.',
      tables: [{ head: ['ms', 'As named', 'Ten times that'], rows }],
      checks,
    };
  },
};
