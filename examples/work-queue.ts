// Counts the primes below a limit. Later ranges take longer, so the master gives the next one to whichever slave is free.
//   shoal run examples/work-queue.ts -- [LIMIT]
import { channel, defineJob, defineTasks } from 'shoal';

const SLAVES = 3;
const RANGES = 40;

type Range = { from: number; to: number };
const operators = { work: channel<Range | undefined>(), found: channel<number>() };

function countPrimes({ from, to }: Range): number {
  let count = 0;
  for (let number = Math.max(from, 2); number < to; number++) {
    let divisor = 2;
    while (divisor * divisor <= number && number % divisor !== 0) divisor++;
    if (divisor * divisor > number) count++;
  }
  return count;
}

export const tasks = defineTasks(import.meta.url, {
  async count(task, limit: number) {
    const { ops, rank, root, members } = await task.group(operators);
    if (rank > 0) {
      for (let range = await ops.work.receive(root); range; range = await ops.work.receive(root)) {
        await ops.found.send(root, countPrimes(range));
      }
      return undefined;
    }

    const edge = (index: number): number => Math.floor((limit * index) / RANGES);
    const ranges = Array.from({ length: RANGES }, (_, index) => ({ from: edge(index), to: edge(index + 1) }));
    const rangesBySlave: Record<string, number> = {};
    let primes = 0;
    for (const slave of members.slice(1)) await ops.work.send(slave, ranges.pop());
    for (let done = 0; done < RANGES; done++) {
      const { from, value } = await ops.found.receiveAny();
      primes += value;
      rangesBySlave[from] = (rangesBySlave[from] ?? 0) + 1;
      // With no range left, this tells the slave to stop.
      await ops.work.send(from, ranges.pop());
    }
    return { primes, rangesBySlave };
  },
});

export default defineJob(async (driver) => {
  const limit = Number(driver.args[0] ?? 2_000_000);
  const [result] = await driver.spawn(tasks.count, { count: 1 + SLAVES, operators, input: () => limit });
  return result;
});
