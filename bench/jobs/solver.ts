// A solver on two members, with or without its calls. Argument: the plan.
import { allReduce, barrier, channel, defineJob, defineTasks } from 'shoal';
import { createBlock, SOLVERS, type SolverPlan, type SolverResult, STEPS, TIMED_SOLVES } from '../workload/solvers.ts';

const operators = { halo: channel<Float64Array>(), sum: allReduce<number>('sum'), barrier: barrier() };

export const tasks = defineTasks(import.meta.url, {
  async member(task, { solver, rows, hasCalls }: SolverPlan): Promise<SolverResult> {
    const { ops, rank, members } = await task.group(operators);
    const calls = hasCalls ? { partner: members[1 - rank], halo: ops.halo, sum: ops.sum } : undefined;
    const block = createBlock(rows, rank);
    let residual = await SOLVERS[solver](block, calls);
    await ops.barrier();
    const start = performance.now();
    for (let i = 0; i < TIMED_SOLVES; i++) residual = await SOLVERS[solver](block, calls);
    await ops.barrier();
    return { microsPerStep: ((performance.now() - start) * 1000) / (TIMED_SOLVES * STEPS), residual };
  },
});

export default defineJob(
  (driver) => driver.spawn(tasks.member, { count: 2, operators, input: (): SolverPlan => JSON.parse(driver.args[0]) }),
  { tuning: JSON.parse(process.env.BENCH_TUNING ?? '{}') },
);
