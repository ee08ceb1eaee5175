import { ISOLATIONS, type Isolation } from '../harness/commands.ts';
import { CONTENDERS } from '../harness/contenders.ts';
import {
  MEMBERS,
  microsOver,
  NAMES,
  type Name,
  PASSES,
  runLaunches,
  type Sample,
  speedUpOver,
} from '../harness/counted-launches.ts';
import type { Options } from '../harness/options.ts';
import type { Chart, Check, Suite, Table } from '../harness/suite.ts';
import { ABSENT, figure, ratioFigure } from '../report/figures.ts';
import { ARRAY_OPERATORS, SIZE_CLASSES, type Style } from '../workload/counted-plan.ts';

interface Case {
  title: string;
  style: Style;
  pass: number;
}

const AS_WRITTEN: Case = { title: 'As written', style: 'as-written', pass: 1 };
const IN_PLACE: Case = { title: 'In place', style: 'in-place', pass: 1 };
const FIFTH_PASS: Case = { title: 'In place, fifth pass', style: 'in-place', pass: PASSES };
const CASES = [AS_WRITTEN, IN_PLACE, FIFTH_PASS];
const PEERS: Name[] = ['mpi-sm', 'mpi-tcp', 'gloo'];

function select(samples: Sample[], { style, pass }: Case, members: number): Sample[] {
  return samples.filter((sample) => sample.style === style && sample.pass === pass && sample.members === members);
}

function byCell(samples: Sample[]): { label: string; launches: Sample[] }[] {
  return ARRAY_OPERATORS.flatMap((operator) =>
    SIZE_CLASSES.map(({ name }) => {
      const launches = samples.filter(({ cell }) => cell.operator === operator && cell.sizeClass === name);
      const size = launches.length === 1 ? figure(launches[0].cell.bytesPerMember, ' B', 7) : name;
      return { label: `${operator} ${size}`, launches };
    }),
  ).filter(({ launches }) => launches.length > 0);
}

function worstCell(samples: Sample[], members: number, name: Name): { label: string; ratio: number } | undefined {
  return byCell(select(samples, IN_PLACE, members))
    .map(({ label, launches }) => ({ label, ratio: speedUpOver(launches, name, 'mpi-sm') }))
    .filter(({ ratio }) => Number.isFinite(ratio))
    .sort((a, b) => a.ratio - b.ratio)[0];
}

function checksOf(samples: Sample[], isolation: Isolation, members: number): Check[] {
  const check = (target: Check['target'], what: string, value: number, atLeast: number): Check => ({
    target,
    what: `${isolation}, ${members} members, ${what}`,
    value,
    goal: { atLeast },
  });
  const mean = (which: Case, peer: Name): number => speedUpOver(select(samples, which, members), isolation, peer);
  const worst = worstCell(samples, members, isolation);
  return [
    check('S1', 'vs MPI memory', mean(AS_WRITTEN, 'mpi-sm'), 0.4),
    check('S1', 'vs MPI TCP', mean(AS_WRITTEN, 'mpi-tcp'), 1),
    check('S2', 'vs MPI memory', mean(IN_PLACE, 'mpi-sm'), 1),
    check('S2', worst ? `worst cell: ${worst.label}` : 'worst cell', worst?.ratio ?? Number.NaN, 0.3),
    check('S2', 'fifth pass', mean(FIFTH_PASS, 'mpi-sm'), 1.5),
  ];
}

/** Leaves out the rows and columns of what did not run. */
function measured({ caption, head, rows }: Table): Table {
  const kept = rows.filter((row) => row.slice(1).some((text) => text !== ABSENT));
  const isKept = (_: string, column: number): boolean => kept.some((row) => row[column] !== ABSENT);
  return { caption, head: head.filter(isKept), rows: kept.map((row) => row.filter(isKept)) };
}

function rowsByCase(row: (which: Case, isolation: Isolation) => number[]): string[][] {
  return CASES.flatMap((which) =>
    ISOLATIONS.map((isolation) => [`${which.title}, ${isolation}`, ...row(which, isolation).map(ratioFigure)]),
  );
}

function membersTable(samples: Sample[], counts: number[], peer: Name): Table {
  return {
    head: [`Times as fast as ${CONTENDERS[peer].title}`, ...counts.map((members) => `${members} members`)],
    rows: rowsByCase((which, isolation) =>
      counts.map((members) => speedUpOver(select(samples, which, members), isolation, peer)),
    ),
  };
}

function sizesTable(samples: Sample[], members: number): Table {
  return {
    head: [`${members} members, times as fast as MPI memory`, ...SIZE_CLASSES.map(({ name }) => name)],
    rows: rowsByCase((which, isolation) =>
      SIZE_CLASSES.map(({ name }) => {
        const ofSize = select(samples, which, members).filter(({ cell }) => cell.sizeClass === name);
        return speedUpOver(ofSize, isolation, 'mpi-sm');
      }),
    ),
  };
}

function floorTable(samples: Sample[]): Table {
  const names: Name[] = [...ISOLATIONS, 'bare-ring'];
  const worst = names.map((name) => ratioFigure(worstCell(samples, 2, name)?.ratio ?? Number.NaN));
  return {
    caption:
      '**What Node itself reaches.** Bare Node is two pinned processes that copy arrays through mapped memory, in the ' +
      'same loops. It checks nothing, blocks its thread, survives no fault, and adds in a plain loop.',
    head: ['2 members, times as fast as MPI memory', ...names.map((name) => CONTENDERS[name].title)],
    rows: [
      ...CASES.map((which) => [
        which.title,
        ...names.map((name) => ratioFigure(speedUpOver(select(samples, which, 2), name, 'mpi-sm'))),
      ]),
      ['In place, worst cell', ...worst],
    ],
  };
}

function cellsTable(samples: Sample[], which: Case, members: number): Table {
  return {
    caption: `**${which.title}, ${members} members.**`,
    head: [
      'µs a call',
      ...NAMES.map((name) => CONTENDERS[name].title),
      ...ISOLATIONS.map((isolation) => `${isolation} vs MPI memory`),
    ],
    rows: byCell(select(samples, which, members)).map(({ label, launches }) => [
      label,
      ...NAMES.map((name) => figure(microsOver(launches, name))),
      ...ISOLATIONS.map((isolation) => ratioFigure(speedUpOver(launches, isolation, 'mpi-sm'))),
    ]),
  };
}

function chartOf(samples: Sample[], members: number): Chart {
  const series = [AS_WRITTEN, IN_PLACE].flatMap((which) =>
    ISOLATIONS.map((isolation) => ({
      name: `${which.title}, ${isolation}`,
      ratios: byCell(select(samples, which, members)).map(({ launches }) => speedUpOver(launches, isolation, 'mpi-sm')),
    })),
  );
  const cells = byCell(samples.filter((sample) => sample.members === members && sample.pass === 1));
  return { rows: cells.map(({ label }) => label), series: series.filter(({ ratios }) => ratios.some(Number.isFinite)) };
}

function describeMethod({ seed, launches, fullGloo, only }: Options): string {
  const gloo =
    fullGloo || only ? '' : ' Gloo has no target and is slow, so it runs the first seed only, with 2 members.';
  return `What a job gets with default options. One fresh launch runs all nine operators that move arrays, each in four sizes per member. A seed draws the order of these 36 cells, and each size from half to twice 10 B, 3 KB, 150 KB and 4 MB. A cell makes 2,000, 2,000, 200 or 20 calls between two barriers, after a tenth as many to warm up, and its time is the slowest member's mean. Every member then checks every element of its last result.

- **As written** passes no call options but the root's \`own\`, and the peers allocate each result. **In place** passes \`borrow\` and \`into\`, and the peers keep their buffers. A result is apart from its input, except in Gloo's reductions in place.
- A scatter leaves the root's share where it is. A channel call is a round trip within each pair of members.
- A ratio is the geometric mean over a launch's cells, and then the median over the launches (${launches}, with seeds from ${seed}). A cell's times and ratios are each a median over the launches.${gloo}
- The first launch in place goes through its cells five times, and its fifth pass is compared with Open MPI's fifth.

The chart has each cell of the smallest group against Open MPI over shared memory.`;
}

export const oneHost: Suite = {
  name: 'one-host',
  title: 'One host',
  async run(bench) {
    const samples = await runLaunches(bench);
    const counts = bench.options.members ?? MEMBERS;
    const detailed = bench.options.members ?? [2];
    const tables = [
      ...PEERS.map((peer) => membersTable(samples, counts, peer)),
      floorTable(samples),
      ...counts.map((members) => sizesTable(samples, members)),
      ...detailed.flatMap((members) => CASES.map((which) => cellsTable(samples, which, members))),
    ];
    const checks = ISOLATIONS.flatMap((isolation) =>
      MEMBERS.flatMap((members) => checksOf(samples, isolation, members)),
    );
    return {
      method: describeMethod(bench.options),
      tables: tables.map(measured),
      checks: checks.sort((a, b) => a.target.localeCompare(b.target)),
      chart: chartOf(samples, Math.min(...counts)),
    };
  },
};
