// A solver on two members, with or without its calls. Argument: the plan.
import { allReduce, barrier, channel, defineJob, defineTasks } from 'shoal';
import { type SolverPlan, type SolverResult, timeSolver } from '../workload/solvers.ts';

const operators = { halo: channel<Float64Array>(), sum: allReduce<number>('sum'), barrier: barrier() };

export const tasks = defineTasks(import.meta.url, {
  async member(task, plan: SolverPlan): Promise<SolverResult> {
    const { ops, rank, members } = await task.group(operators);
    return timeSolver(plan, rank, { partner: members[1 - rank], halo: ops.halo, sum: ops.sum }, ops.barrier);
  },
});

export default defineJob(
  (driver) => driver.spawn(tasks.member, { count: 2, operators, input: (): SolverPlan => JSON.parse(driver.args[0]) }),
  { tuning: JSON.parse(process.env.BENCH_TUNING ?? '{}') },
);
