// `run` on a data set with an evaluator for each partition. Argument: the plan.
import { type DataSet, defineJob, defineMapReduce } from 'shoal';
import { ALL_PARTITIONS, timeFanOuts } from '../workload/fan-out.ts';
import { WORKLOADS } from '../workload/shards.js';

const steps = Object.fromEntries(
  Object.entries(WORKLOADS).map(([name, workload]) => [name, defineMapReduce(import.meta.url, workload)]),
);

export default defineJob(async (driver) => {
  const partitions = ALL_PARTITIONS.map((spec) => ({ spec }));
  let loaded: { name: string; data: DataSet<number, Float64Array, unknown> } | undefined;
  return timeFanOuts(JSON.parse(driver.args[0]), async (name) => {
    if (loaded?.name !== name) {
      await loaded?.data.close();
      loaded = { name, data: await driver.load(steps[name], partitions) };
    }
    const { data } = loaded;
    return (query) => data.run(query);
  });
});
