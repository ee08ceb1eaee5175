// Two members. One string goes only between them, and the other only between them and the driver.
import { broadcast, defineJob, defineTasks } from 'shoal';

const operators = { news: broadcast<string>() };

export const tasks = defineTasks(import.meta.url, {
  async member(task, input: string) {
    const { rank, ops } = await task.group(operators);
    // In capitals, which the job's own source does not have.
    const data = 'between members'.toUpperCase();
    if (rank === 0) await ops.news.send(data);
    else if ((await ops.news.receive()) !== data) throw new Error('the broadcast was changed');
    return input;
  },
});

export default defineJob((driver) =>
  driver.spawn(tasks.member, { count: 2, operators, input: () => 'with the driver'.toUpperCase() }),
);
