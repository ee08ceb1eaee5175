import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob, defineTasks } from 'shoal';

const tasks = defineTasks(import.meta.url, {
  async throwingOrSleeping(_, rank: number) {
    if (rank === 1) throw new Error('rank 1 gives up');
    await sleep(3_600_000);
  },
});

export default defineJob((driver) => driver.spawn(tasks.throwingOrSleeping, { count: 3, input: (rank) => rank }));
