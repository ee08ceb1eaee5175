// The job that chaos runs with --job healing: a spawn with retries, in which one wrong bit changes every later state.
// It ends when the file named by its first argument appears or, in the undisturbed run, after CHAOS_ROUNDS rounds.
import { strictEqual } from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { allGather, allReduce, defineJob, defineTasks, type Task } from 'shoal';
import type { Health, Member } from './health.ts';

const MEMBERS = 4;
const LENGTH = 40_000;
const SUMMED_LENGTHS = [1, 1000, LENGTH];
/** Short, so that many faults strike in a call. */
const ROUND_PAUSE_MS = 10;
const CHECKPOINT_EVERY_ROUNDS = 2;
const REPORT_EVERY_ROUNDS = 3;

const operators = {
  sum: allReduce<Float64Array>('sum'),
  meet: allGather<Member & { digest: string; stops: boolean }>(),
};

type Report = Omit<Health, 'driverPid'>;

const digestOf = (data: Float64Array | string): string => createHash('sha1').update(data).digest('hex');

const tasks = defineTasks(import.meta.url, {
  async work(task: Task<never, Report>, { stopFile, rounds }: { stopFile: string; rounds: number }) {
    const group = await task.group(operators);
    // A second spawn would have another name, and the same bits.
    strictEqual(group.name, 'work', 'a restarted driver did not take the spawn over');
    const start = { round: 0, values: new Float64Array(LENGTH).map((_, index) => 1 / (index + group.rank + 2)) };
    let { round, values } = (await group.restore<typeof start>()) ?? start;
    for (;;) {
      const startedAt = Date.now();
      const sum = await group.ops.sum(values.subarray(0, SUMMED_LENGTHS[round % SUMMED_LENGTHS.length]));
      values = values.map((value, index) => (1.7 * value + 3.1 * sum[index % sum.length]) % 1);
      if (++round % CHECKPOINT_EVERY_ROUNDS === 0) await group.checkpoint({ round, values });
      if (rounds === 0) await sleep(ROUND_PAUSE_MS);
      if (round % REPORT_EVERY_ROUNDS !== 0) continue;
      const self = { id: task.id, pid: process.pid, parentPid: process.ppid };
      const stops = rounds > 0 ? round >= rounds : existsSync(stopFile);
      const members = await group.ops.meet({ ...self, digest: digestOf(values), stops });
      const state = { round, digest: digestOf(members.map(({ digest }) => digest).join()) };
      if (group.rank === 0) task.sendToDriver({ startedAt, members, state });
      if (members.some((member) => member.stops)) return;
    }
  },
});

export default defineJob(
  async (driver) => {
    console.log(`driver ${process.pid}`);
    await driver.spawn(tasks.work, {
      count: MEMBERS,
      operators,
      // A partition can break attempt after attempt.
      retries: 100,
      input: () => ({ stopFile: driver.args[0], rounds: Number(process.env.CHAOS_ROUNDS) }),
      onMessage: (report) => console.log(`healthy ${JSON.stringify({ ...report, driverPid: process.pid })}`),
    });
  },
  { restarts: 1_000_000, livenessTimeoutMs: Number(process.env.CHAOS_LIVENESS_MS) },
);
