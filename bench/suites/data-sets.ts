import type { Bench } from '../harness/bench.ts';
import { ISOLATIONS, shoalRun, typescript } from '../harness/commands.ts';
import { geometricMean, median } from '../harness/statistics.ts';
import type { Check, Suite, Table } from '../harness/suite.ts';
import { ratioFigure, timeFigure } from '../report/figures.ts';
import type { FanOut } from '../workload/fan-out.ts';

const COMPUTE: FanOut = { name: 'kMeans', callers: 1 };
const QUERIES = (['sum', 'topTen'] as const).flatMap((name) =>
  [1, 8, 64].map((callers): FanOut => ({ name, callers })),
);
const TASKS_PER_THREAD = [1, 64];

/** Each launch's median, by contender and then by case: the compute-bound one, and then the queries. */
type Samples = Record<string, number[][]>;

async function measure(bench: Bench): Promise<Samples> {
  // Three threads take over a second to compile their hot code on two cores. Every contender gets as long.
  const { firstWarmUpMs, warmUpMs, sampleMs, samples: count } = bench.method;
  const method = {
    ...bench.method,
    firstWarmUpMs: 4 * firstWarmUpMs,
    warmUpMs: 3 * warmUpMs,
    sampleMs: 2 * sampleMs,
    samples: count + 2,
  };
  const plan = JSON.stringify({ cases: [COMPUTE, ...QUERIES], method });
  const entrants = [
    { name: 'plain', command: [process.execPath, 'bench/peers/one-process.js', plan] },
    ...ISOLATIONS.map((name) => ({ name, command: shoalRun('bench/jobs/data-set.ts', name, [plan]) })),
    ...TASKS_PER_THREAD.map((tasks) => ({
      name: `piscina ${tasks}`,
      command: typescript('bench/peers/piscina-fan-out.ts', plan, String(tasks)),
    })),
  ];
  const samples: Samples = Object.fromEntries(entrants.map(({ name }) => [name, [COMPUTE, ...QUERIES].map(() => [])]));
  for (let run = 0; run < bench.options.launches; run++) {
    for (const { name, command } of entrants) {
      if (name !== 'plain' && !bench.wants(name.split(' ')[0])) continue;
      const launch = await bench.launch<number[][]>(name, command);
      for (const [index, taken] of launch?.value.entries() ?? []) samples[name][index].push(median(taken));
    }
  }
  const [usual, deep] = TASKS_PER_THREAD.map((tasks) => samples[`piscina ${tasks}`]);
  return { ...samples, piscina: usual.map((taken, at) => (median(deep[at]) < median(taken) ? deep[at] : taken)) };
}

export const dataSets: Suite = {
  name: 'data-sets',
  title: 'Data sets',
  async run(bench) {
    const samples = await measure(bench);
    const speedUp = (ours: string, theirs: string, at: number): number =>
      median(samples[theirs][at]) / median(samples[ours][at]);
    const titles = { plain: 'One plain process', process: 'Shoal process', thread: 'Shoal thread', piscina: 'piscina' };
    const compute: Table = {
      head: ['K-means', 'ms a round', 'Against one process'],
      rows: Object.entries(titles).map(([name, title]) => [
        title,
        timeFigure(samples[name][0], 'ms'),
        ratioFigure(speedUp(name, 'plain', 0)),
      ]),
    };
    const ratios = QUERIES.map((_, at) => speedUp('thread', 'piscina', at + 1));
    const queries: Table = {
      head: ['µs a call', 'Callers', titles.process, titles.thread, titles.piscina, 'thread vs piscina'],
      rows: QUERIES.map(({ name, callers }, at) => [
        name === 'sum' ? 'A sum' : 'Ten best hits',
        String(callers),
        ...[...ISOLATIONS, 'piscina'].map((contender) => timeFigure(samples[contender][at + 1])),
        ratioFigure(ratios[at]),
      ]),
    };
    const check = (what: string, value: number, atLeast: number): Check => ({
      target: 'P13',
      what,
      value,
      goal: { atLeast },
    });
    return {
      method:
        'Two partitions on two evaluators, warm, with results checked bit for bit. A round of k-means assigns 200,000 ' +
        'points of 16 dimensions to 16 centres; start-up and loading are not counted. The other queries are 16 numbers ' +
        'and need next to no computing. Each caller waits for its answer before it asks again. piscina has two ' +
        'threads, gets a task for each partition, and records no timings. It runs with ' +
        `\`concurrentTasksPerWorker\` at ${TASKS_PER_THREAD.join(' and at ')}, and the faster counts in each row. ` +
        `A time is the median over the launches (${bench.options.launches}). ` +
        'One caller has no goal: its figure depends on which of the three busy threads share a core.',
      tables: [compute, queries],
      checks: [
        ...ISOLATIONS.map((name) => check(`${name}, k-means against one process`, speedUp(name, 'plain', 0), 1.7)),
        ...[8, 64].map((callers) => {
          const rows = ratios.filter((_, at) => QUERIES[at].callers === callers);
          return check(`thread, \`run\` against piscina, ${callers} callers, geometric mean`, geometricMean(rows), 2);
        }),
      ],
    };
  },
};
