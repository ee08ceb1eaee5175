// A data set's queries as a piscina task for each partition. Arguments: the plan, and the tasks per thread.
import { Piscina } from 'piscina';
import { ALL_PARTITIONS, timeFanOuts } from '../workload/fan-out.ts';
import { PARTITIONS, WORKLOADS } from '../workload/shards.js';

const pool = new Piscina({
  filename: new URL('../workload/shards.js', import.meta.url).href,
  minThreads: PARTITIONS,
  maxThreads: PARTITIONS,
  concurrentTasksPerWorker: Number(process.argv[3]),
  recordTiming: false,
});
const timings = await timeFanOuts(JSON.parse(process.argv[2]), (name) => async (query) => {
  const results = await Promise.all(ALL_PARTITIONS.map((partition) => pool.run({ name, partition, query })));
  return results.reduce(WORKLOADS[name].reduce);
});
console.log(JSON.stringify(timings));
await pool.destroy();
