import { ISOLATIONS, type Isolation, shoalRun } from '../harness/commands.ts';
import { launchAll, microsOver, type Sample } from '../harness/counted-launches.ts';
import { median } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { figure } from '../report/figures.ts';
import { type CountedCell, drawCellsOf, SIZE_CLASSES } from '../workload/counted-plan.ts';

type Cell = CountedCell<'record' | 'flat'>;

const MEMBERS = 2;
const SIZES = [...SIZE_CLASSES.slice(1), { name: '64 MB', bytes: 64_000_000, calls: 10 }];

/** The two forms of one size are neighbours, and take turns at going first. */
function drawPairs(seed: number): Cell[] {
  const forms = seed % 2 ? (['record', 'flat'] as const) : (['flat', 'record'] as const);
  return drawCellsOf(['record'], seed, MEMBERS, SIZES).flatMap((cell) =>
    forms.map((operator) => ({ ...cell, operator })),
  );
}

export const records: Suite = {
  name: 'records',
  title: "A model's layers",
  async run(bench) {
    const { seed, launches } = bench.options;
    const isolations = ISOLATIONS.filter((isolation) => bench.wants(isolation));
    const commandOf = (isolation: Isolation, plan: string): string[] =>
      shoalRun('bench/jobs/records.ts', isolation, [plan]);
    const samples: Sample<Cell>[] = [];
    for (let next = seed; next < seed + launches; next++) {
      const plan = { members: MEMBERS, style: 'as-written', passes: 1, cells: drawPairs(next) } as const;
      samples.push(...(await launchAll(bench, plan, next, isolations, commandOf)));
    }
    const results = isolations.flatMap((isolation) =>
      SIZES.map(({ name }) => {
        const [record, flat] = ['record', 'flat'].map((form) =>
          samples.filter(({ cell }) => cell.sizeClass === name && cell.operator === form),
        );
        const ratios = record.map(
          (sample, run) => microsOver([sample], isolation) / microsOver([flat[run]], isolation),
        );
        const times = [record, flat].map((ofForm) => figure(microsOver(ofForm, isolation)));
        return { what: `${isolation}, ${name}`, times, value: median(ratios) };
      }),
    );
    return {
      method: `An \`allReduce('sum')\` between ${MEMBERS} members on one host, of a record with 25 layers and three numbers, and of one Float32Array that is as long as the layers. A layer has two Float32Arrays, and layers come in five sizes. Calls are as written, and counted by the method of [the suite for one host](#one-host) (${launches} launches, with seeds from ${seed}), with 10 calls at 64 MB.`,
      tables: [
        {
          head: ['µs a call', 'Record', 'One array', 'Times as long'],
          rows: results.map(({ what, times, value }) => [what, ...times, figure(value, '×')]),
        },
      ],
      checks: results.map(
        ({ what, value }): Check => ({
          target: 'R1',
          what: `${what}, time of a record over one array's`,
          value,
          goal: { atMost: 1.25 },
        }),
      ),
    };
  },
};
