import { ISOLATIONS, shoalRun, typescript } from '../harness/commands.ts';
import { median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { timeFigure } from '../report/figures.ts';
import type { Timing } from '../workload/timing.ts';

export const tasks: Suite = {
  name: 'tasks',
  title: 'Task overhead',
  async run(bench) {
    const method = JSON.stringify(bench.method);
    const entrants = [
      ...ISOLATIONS.map((name) => ({
        name,
        title: `Shoal ${name}`,
        command: shoalRun('bench/jobs/empty-task.ts', name, [method]),
      })),
      { name: 'piscina', title: 'piscina', command: typescript('bench/peers/piscina.ts', method) },
    ].filter(({ name }) => bench.wants(name));
    const samples = Object.fromEntries(entrants.map(({ name }): [string, number[]] => [name, []]));
    for (let run = 0; run < bench.options.runs; run++) {
      for (const { name, title, command } of entrants) {
        samples[name].push(...((await bench.launch<Timing>(title, command))?.value.samples ?? []));
      }
    }
    return {
      method: 'An empty task, from submission to result, one at a time on a warm evaluator or a pool of one thread.',
      tables: [
        { head: ['Runner', 'µs a task'], rows: entrants.map(({ name, title }) => [title, timeFigure(samples[name])]) },
      ],
      checks: ISOLATIONS.map(
        (isolation): Check => ({
          target: 'P8',
          what: `${isolation}, time over piscina's`,
          value: median(samples[isolation]) / median(samples.piscina),
          goal: { atMost: 3 },
        }),
      ),
    };
  },
};
