// One large group, in which every member checks a broadcast and a sum. Argument: the number of members.
// It is JavaScript because TypeScript would add a loader thread to each member.
import { strictEqual } from 'node:assert';
import { allReduce, broadcast, defineJob, defineTasks } from 'shoal';

const operators = { greeting: broadcast(), sum: allReduce('sum') };

export const tasks = defineTasks(import.meta.url, {
  async member(task) {
    const { ops, rank, members } = await task.group(operators);
    if (rank === 0) await ops.greeting.send('Hello');
    else strictEqual(await ops.greeting.receive(), 'Hello');
    strictEqual(await ops.sum(rank), (members.length * (members.length - 1)) / 2);
  },
});

export default defineJob(
  async (driver) => (await driver.spawn(tasks.member, { count: Number(driver.args[0]), operators })).length,
);
