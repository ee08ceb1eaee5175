import { ISOLATIONS } from '../harness/commands.ts';
import { CONTENDERS, type ContenderName } from '../harness/contenders.ts';
import { type Heat, type Outcome, outcomeOf, race, speedUp } from '../harness/race.ts';
import { geometricMean } from '../harness/statistics.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { chartOf, MAIN_PAIRS, type Pair, tablesOf } from '../report/comparison.ts';
import { type Cell, cellsOf, floats, KiB, MiB, rows } from '../workload/cell.ts';

const ROWS: Cell = { operator: 'broadcast', ...rows(1000) };
const CELLS = [...cellsOf(['broadcast', 'allReduce'], [8, 64 * KiB, MiB, 16 * MiB].map(floats)), ROWS];
/** Each member compiles its own hot code, on the cores that the members keep busy, and that takes this long. */
const METHOD = { firstWarmUpMs: 1500, warmUpMs: 700, samples: 9 };
const HEATS: Heat[] = [2, 4].map((members) => ({ members, cells: CELLS, method: METHOD }));
const PAIRS: Pair[] = [
  ...MAIN_PAIRS,
  ['thread', 'mpi-best'],
  ['process', 'ws-star'],
  ['process-copy', 'gloo'],
  ['thread-copy', 'mpi-sm'],
];

function checksOf(outcomes: Outcome[]): Check[] {
  const ratios = (...pair: Pair): number[] =>
    HEATS.flatMap((heat) => CELLS.map((cell) => speedUp(outcomeOf(outcomes, heat, cell), ...pair)));
  const mean = (target: Check['target'], [ours, theirs]: Pair, atLeast: number): Check => ({
    target,
    what: `${ours} vs ${CONTENDERS[theirs].title}, geometric mean`,
    value: geometricMean(ratios(ours, theirs)),
    goal: { atLeast },
  });
  const objects = ISOLATIONS.flatMap((isolation) =>
    HEATS.map((heat): Check => {
      const outcome = outcomeOf(outcomes, heat, ROWS);
      const value = Math.min(speedUp(outcome, isolation, 'mpi-tcp'), speedUp(outcome, isolation, 'mpi-sm'));
      const what = `${isolation} vs mpi4py on its faster transport, ${heat.members} members`;
      return { target: 'P5', what, value, goal: { atLeast: 2 } };
    }),
  );
  const worst = Math.min(...ratios('process', 'gloo'));
  return [
    mean('P3', ['process', 'gloo'], 3),
    { target: 'P3', what: 'process vs Gloo, worst cell', value: worst, goal: { atLeast: 1 } },
    mean('P4', ['thread', 'mpi-tcp'], 2),
    mean('P4', ['thread', 'mpi-sm'], 1),
    ...objects,
  ];
}

export const grid: Suite = {
  name: 'grid',
  title: 'One host',
  async run(bench) {
    const outcomes = await race(bench, HEATS, Object.keys(CONTENDERS) as ContenderName[]);
    return {
      method:
        'Broadcast and allReduce among 2 and 4 members. The peers pickle their rows. These are steady rates: every ' +
        `contender warms up for ${METHOD.warmUpMs} ms a cell (${METHOD.firstWarmUpMs} ms in its first) and takes ` +
        `${METHOD.samples} batches. Shoal's small calls are up to 20 times slower until then, as the suites with the ` +
        'standard warm-up show.',
      tables: tablesOf(outcomes, PAIRS),
      checks: checksOf(outcomes),
      chart: chartOf(outcomes, MAIN_PAIRS),
    };
  },
};
