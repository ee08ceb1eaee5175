import { allReduce, defineJob, defineTasks, type ShoalError, type Task } from 'shoal';

export const operators = { sum: allReduce<number>('sum') };
export type Order = 'sum' | 'regroup' | 'await joiners' | 'stale' | 'return';

export const tasks = defineTasks(import.meta.url, {
  /** Obeys one order at a time, and answers each with its outcome. Its first answer is for `task.group()`. */
  async obeying(task: Task<Order>) {
    const orders: Order[] = [];
    let wake = () => {};
    task.on('message', (order) => {
      orders.push(order);
      wake();
    });
    let group = await task.group(operators);
    const first = group;
    const obey = async (order: Order) => {
      if (order === 'sum') return group.ops.sum(Number(task.id.slice(1)));
      if (order === 'stale') return first.ops.sum(0);
      if (order === 'regroup') group = await group.regroup();
      else while (group.joiners === 0) await new Promise((resolve) => setTimeout(resolve, 5));
      return order === 'regroup' ? group.members : group.joiners;
    };
    task.sendToDriver(group.members);
    for (;;) {
      if (orders.length === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      const order = orders.shift() as Order;
      if (order === 'return') return;
      task.sendToDriver(await obey(order).catch(({ code, taskId }: ShoalError) => `${code} ${taskId}`));
    }
  },
  async pondering(task: Task, ms: number) {
    const { ops, rank } = await task.group(operators);
    await ops.sum(1);
    if (rank === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    return ops.sum(2);
  },
  async summing(task: Task) {
    const { ops } = await task.group(operators);
    for (let round = 0; ; round++) {
      await ops.sum(1);
      if (round === 0) console.log(`summing in ${process.pid} under ${process.ppid}`);
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
  },
});

/** Two members sum until something fails. Returns what each task failed with. */
export default defineJob(
  async (driver) => {
    const groups = [driver.groups.declare('pair', { size: 2, operators })];
    const evaluators = await driver.allocate({ count: 2 });
    const started = evaluators.map((evaluator) => evaluator.submit(tasks.summing, { id: evaluator.host, groups }));
    return Promise.all(started.map(({ result }) => result.catch(({ code, message }) => `${code} ${message}`)));
  },
  { livenessTimeoutMs: 2000 },
);
