import { CONTENDERS, type ContenderName } from '../harness/contenders.ts';
import { type Heat, microsOf, type Outcome, race } from '../harness/race.ts';
import { geometricMean } from '../harness/statistics.ts';
import type { Check, Suite, Table } from '../harness/suite.ts';
import { ratioFigure, timeFigure } from '../report/figures.ts';
import { cellsOf, describeCell, floats, KiB } from '../workload/cell.ts';

const DELAY_MS = 15;
const SIZES = [8, KiB, 128 * KiB, 16_000_000];
const CELLS = cellsOf(['broadcast', 'allReduce'], SIZES.map(floats));
const METHOD = { fromCommonStart: true, firstWarmUpMs: 100, sampleMs: 0, samples: 3 };
const GROUPED = ['n1', 'n2', 'n3', 'n4', 'n5', 'n6'];
const ALTERNATING = ['n1', 'n4', 'n2', 'n5', 'n3', 'n6'];

interface Arrangement {
  readonly title: string;
  readonly hosts: string[];
  readonly locations?: string[];
  readonly contenders: ContenderName[];
}

const PEERS: ContenderName[] = ['gloo', 'mpi-tcp', 'mpi-best'];
const siteOf = (host: string): string => (GROUPED.indexOf(host) < 3 ? '/east' : '/west');
const ARRANGEMENTS: Arrangement[] = [
  { title: 'site by site, locations', hosts: GROUPED, locations: GROUPED.map(siteOf), contenders: ['process'] },
  { title: 'alternating, locations', hosts: ALTERNATING, locations: ALTERNATING.map(siteOf), contenders: ['process'] },
  { title: 'site by site', hosts: GROUPED, contenders: ['process', ...PEERS] },
  { title: 'alternating', hosts: ALTERNATING, contenders: ['process', 'gloo', 'mpi-tcp'] },
];

interface Column {
  readonly title: string;
  readonly name: ContenderName;
  readonly outcomes: Outcome[];
}

/** For each cell, how many times as fast `ours` is as the fastest of those contenders in any order. */
function speedUps(ours: Column, columns: readonly Column[], names: readonly ContenderName[]): number[] {
  const theirs = columns.filter(({ name }) => names.includes(name));
  return ours.outcomes.map((outcome, cell) => {
    const times = theirs.map(({ name, outcomes }) => microsOf(outcomes[cell], name)).filter(Number.isFinite);
    return times.length > 0 ? Math.min(...times) / microsOf(outcome, ours.name) : Number.NaN;
  });
}

function tableOf(
  corner: string,
  labels: readonly string[],
  columns: readonly [title: string, cells: string[]][],
): Table {
  return {
    head: [corner, ...columns.map(([title]) => title)],
    rows: labels.map((label, row) => [label, ...columns.map(([, cells]) => cells[row])]),
  };
}

export const sites: Suite = {
  name: 'sites',
  title: 'Two sites',
  async run(bench) {
    const columns: Column[] = [];
    for (const { title, hosts, locations, contenders } of ARRANGEMENTS) {
      const heat: Heat = { members: 6, cells: CELLS, method: METHOD, sites: { delayMs: DELAY_MS, hosts, locations } };
      const without = (Object.keys(CONTENDERS) as ContenderName[]).filter((name) => !contenders.includes(name));
      const outcomes = await race(bench, [{ ...heat, without }], contenders);
      const ran = contenders.filter((name) => outcomes.some(({ timings }) => timings[name]));
      columns.push(...ran.map((name) => ({ title, name, outcomes })));
    }
    const ours = columns.filter(({ name }) => name === 'process');
    const labels = columns[0]?.outcomes.map(({ cell }) => describeCell(cell)) ?? [];
    const timesOf = (chosen: Column[]): Table =>
      tableOf(
        'ms a call',
        labels,
        chosen.map(({ title, name, outcomes }) => [
          `${CONTENDERS[name].title}, ${title}`,
          outcomes.map(({ timings: { [name]: timing } }) =>
            [timeFigure(timing?.samples, 'ms'), timing?.choice && `(${timing.choice})`].filter(Boolean).join(' '),
          ),
        ]),
      );
    const ratiosOf = (corner: string, names: ContenderName[]): Table =>
      tableOf(
        corner,
        [...labels, 'Geometric mean'],
        ours.map((column) => {
          const ratios = speedUps(column, columns, names);
          return [column.title, [...ratios, geometricMean(ratios)].map(ratioFigure)];
        }),
      );
    return {
      method:
        `Two [test sites](testbeds.md#two-sites) of 3 hosts, ${DELAY_MS} ms apart each way, with the ranks site by site ` +
        'or alternating between them. Calls back to back would hide the latency, so each sample is one call: all ' +
        `members begin it at one instant of the machine's clock, and it lasts until the last has its result. A cell has ` +
        `${METHOD.samples} samples, or as many as fit in 2 s. Each cell is compared with whichever peer and order is ` +
        'fastest in it. No contender can take less than one crossing.',
      tables: [
        timesOf(ours),
        timesOf(columns.filter((column) => !ours.includes(column))),
        ratiosOf('Times as fast as Gloo or MPI TCP', ['gloo', 'mpi-tcp']),
        ratiosOf('The same with MPI picked too', PEERS),
      ],
      checks: ours.map(
        (column): Check => ({
          target: 'N3',
          what: `${column.title}, vs the faster of Gloo and MPI TCP in its best order`,
          value: geometricMean(speedUps(column, columns, ['gloo', 'mpi-tcp'])),
          goal: { atLeast: 2 },
        }),
      ),
    };
  },
};
