import type { Bench } from '../harness/bench.ts';
import { CONTENDERS, type ContenderName } from '../harness/contenders.ts';
import { type Heat, microsOf, type Outcome, race } from '../harness/race.ts';
import { geometricMean } from '../harness/statistics.ts';
import type { Check, Section, Suite, Table } from '../harness/suite.ts';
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

const PEERS: ContenderName[] = ['gloo', 'mpi-tcp'];
const siteOf = (host: string): string => (GROUPED.indexOf(host) < 3 ? '/east' : '/west');
const ARRANGEMENTS: Arrangement[] = [
  { title: 'site by site, locations', hosts: GROUPED, locations: GROUPED.map(siteOf), contenders: ['process'] },
  { title: 'alternating, locations', hosts: ALTERNATING, locations: ALTERNATING.map(siteOf), contenders: ['process'] },
  { title: 'site by site', hosts: GROUPED, contenders: ['process', ...PEERS, 'bare-tcp'] },
  { title: 'alternating', hosts: ALTERNATING, contenders: ['process', ...PEERS] },
];
/** Picking takes long enough for a suite of its own. */
const PICKED: Arrangement[] = [
  { title: 'alternating', hosts: ALTERNATING, contenders: ['process'] },
  { title: 'site by site', hosts: GROUPED, contenders: ['mpi-best'] },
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

async function compare(
  bench: Bench,
  arrangements: readonly Arrangement[],
  peers: ContenderName[],
): Promise<Omit<Section, 'method'>> {
  const columns: Column[] = [];
  for (const { title, hosts, locations, contenders } of arrangements) {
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
  const compared = [...ours, ...columns.filter(({ name }) => name === 'bare-tcp')];
  const ratios = compared.map((column) => speedUps(column, columns, peers));
  const speeds = tableOf(
    'Times as fast',
    [...labels, 'Geometric mean'],
    compared.map(({ title, name }, index) => [
      name === 'process' ? title : CONTENDERS[name].title,
      [...ratios[index], geometricMean(ratios[index])].map(ratioFigure),
    ]),
  );
  return {
    tables: [timesOf(ours), timesOf(columns.filter((column) => !ours.includes(column))), speeds],
    checks: ours.map(
      ({ title }, index): Check => ({
        target: 'N3',
        what: `${title}, vs the faster of Gloo and MPI TCP in its best order`,
        value: geometricMean(ratios[index]),
        goal: { atLeast: 2 },
      }),
    ),
  };
}

export const sites: Suite = {
  name: 'sites',
  title: 'Two sites',
  run: async (bench) => ({
    method:
      `Two [test sites](../internals/testbeds.md#two-sites) of 3 hosts, ${DELAY_MS} ms apart each way, with the ranks site by site ` +
      'or alternating between them. Calls back to back would hide the latency, so each sample is one call: all ' +
      `members begin it at one instant of the machine's clock, and it lasts until the last has its result. A cell has ` +
      `${METHOD.samples} samples, or as many as fit in 2 s. Each cell is compared with whichever peer and order is ` +
      'fastest in it. Bare TCP shows the floor: one unencrypted connection between two Node processes, which carries the ' +
      'value once, or once each way for an allReduce, and does nothing else.',
    ...(await compare(bench, ARRANGEMENTS, PEERS)),
  }),
};

export const sitesPicked: Suite = {
  name: 'sites-picked',
  title: 'Two sites, against picked algorithms',
  run: async (bench) => ({
    method:
      'The same sites and method. Shoal has its hosts alternating and no locations. Open MPI has them site by site, ' +
      'and the fastest of several algorithms for each cell.',
    tables: (await compare(bench, PICKED, ['mpi-best'])).tables,
  }),
};
