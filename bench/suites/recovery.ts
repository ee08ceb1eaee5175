import { shoalRun } from '../harness/commands.ts';
import type { Check, Suite } from '../harness/suite.ts';
import type { Recoveries } from '../jobs/recovery.ts';
import { figure, timeFigure } from '../report/figures.ts';

const STEPS = [
  { key: 'error', title: "Kill of a member to every survivor's error", goalMs: 100 },
  { key: 'round', title: 'Kill of a member to a round with its replacement', goalMs: 1000 },
  { key: 'driver', title: "Kill of the driver to every task's answer to the next", goalMs: 2000 },
] as const;

export const recovery: Suite = {
  name: 'recovery',
  title: 'Recovery',
  async run(bench) {
    const kills = String(2 * bench.method.samples * bench.options.runs);
    const found: Recoveries = {};
    for (const [victim, flags] of Object.entries({ member: [], driver: ['--restarts', kills] })) {
      const command = shoalRun('bench/jobs/recovery.ts', 'process', [victim, kills], flags);
      Object.assign(found, (await bench.launch<Recoveries>(`Kills of a ${victim}`, command))?.value);
    }
    const worstMs = (key: keyof Recoveries): number => Math.max(...(found[key] ?? [Number.NaN])) / 1000;
    return {
      method:
        'Four processes on one host run allReduce back to back in an elastic group. A member gets SIGKILL ' +
        `${kills} times, and each time a new process takes its place. In a second job with restarts, the driver gets ` +
        `SIGKILL ${kills} times. Its time ends when its successor has recovered the tasks, sent each a message and had ` +
        'every answer. The targets apply to the worst kill.',
      tables: [
        {
          head: ['From and to', 'Median ms', 'Worst ms'],
          rows: STEPS.map(({ key, title }) => [title, timeFigure(found[key], 'ms'), figure(worstMs(key))]),
        },
      ],
      checks: STEPS.map(
        ({ key, title, goalMs }): Check => ({
          target: 'P11',
          what: title.toLowerCase(),
          value: worstMs(key),
          unit: ' ms',
          goal: { atMost: goalMs },
        }),
      ),
    };
  },
};
