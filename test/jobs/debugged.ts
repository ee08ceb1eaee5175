import { setTimeout as sleep } from 'node:timers/promises';
import { allReduce, channel, defineJob, defineMapReduce, defineTasks } from 'shoal';

/** Types and comments are left out of the code that runs, so its lines differ from these. */
interface Share {
  readonly own: number;
}

const SHORT_MS = 400;
export const operators = { total: allReduce<number>('sum'), silent: channel<number>() };

export const tasks = defineTasks(import.meta.url, {
  async add(task, { own }: Share) {
    const { ops, rank } = await task.group(operators);
    if (rank === 1) void sleep(3 * SHORT_MS).then(() => console.log('has outwaited every timeout'));
    const doubled = 2 * own; // breakpoint
    return ops.total(doubled, { timeoutMs: rank === 0 ? undefined : SHORT_MS });
  },
  async listen(task) {
    const { ops, rank } = await task.group(operators);
    const code = await ops.silent.receive(`listen-${1 - rank}`, { timeoutMs: 50 }).catch(({ code }) => code);
    await ops.total(0);
    return code;
  },
  spin: function keepBusy() {
    for (const end = performance.now() + 100; performance.now() < end; );
  },
});

export const steps = defineMapReduce(import.meta.url, {
  load: (part: number) => part,
  map(part: number) {
    // biome-ignore lint/suspicious/noDebugger: the test's debugger stops here
    debugger;
    return part;
  },
  reduce: 'sum',
});

export default defineJob(
  (driver) => driver.spawn(tasks.add, { count: 2, operators, input: (rank) => ({ own: rank + 20 }) }),
  { stallMs: SHORT_MS, deadlockMs: SHORT_MS },
);
