// Shoal's side of the one-host suite. Argument: the plan.
import * as shoal from 'shoal';
import { timePlan } from '../workload/counted-loops.ts';
import type { CountedPlan, MemberTimes } from '../workload/counted-plan.ts';

const operators = {
  broadcast: shoal.broadcast<Float32Array>(),
  scatter: shoal.scatter<Float32Array>(),
  gather: shoal.gather<Float32Array>(),
  reduce: shoal.reduce<Float32Array>('sum'),
  allReduce: shoal.allReduce<Float32Array>('sum'),
  reduceScatter: shoal.reduceScatter<Float32Array>('sum'),
  allGather: shoal.allGather<Float32Array>(),
  allToAll: shoal.allToAll<Float32Array>(),
  channel: shoal.channel<Float32Array>(),
  barrier: shoal.barrier(),
};

export const tasks = shoal.defineTasks(import.meta.url, {
  async member(task, plan: CountedPlan): Promise<MemberTimes> {
    return timePlan(await task.group(operators), plan);
  },
});

export default shoal.defineJob(
  (driver) => {
    const plan: CountedPlan = JSON.parse(driver.args[0]);
    return driver.spawn(tasks.member, { count: plan.members, operators, input: () => plan });
  },
  { tuning: JSON.parse(process.env.BENCH_TUNING ?? '{}') },
);
