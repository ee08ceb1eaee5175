import { ISOLATIONS } from '../harness/commands.ts';
import { type Heat, outcomeOf, race, speedUp } from '../harness/race.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { type Pair, tablesOf } from '../report/comparison.ts';
import { type Cell, rows } from '../workload/cell.ts';

const CELL: Cell = { operator: 'broadcast', ...rows(1000) };
/** Each member compiles its own hot code, on the cores that the members keep busy, and that takes this long. */
const METHOD = { firstWarmUpMs: 1500, warmUpMs: 700, samples: 9 };
const HEATS: Heat[] = [2, 4].map((members) => ({ members, cells: [CELL], method: METHOD }));
const PAIRS = ISOLATIONS.flatMap((isolation): Pair[] => [
  [isolation, 'mpi-tcp'],
  [isolation, 'mpi-sm'],
]);

export const rowObjects: Suite = {
  name: 'rows',
  title: 'Row objects',
  async run(bench) {
    const outcomes = await race(bench, HEATS, [...ISOLATIONS, 'gloo', 'mpi-tcp', 'mpi-sm', 'ws-star']);
    return {
      method:
        'A broadcast of 1,000 rows on one host. The Python peers pickle them. These are steady rates: every ' +
        `contender warms up for ${METHOD.firstWarmUpMs} ms and takes ${METHOD.samples} batches.`,
      tables: tablesOf(outcomes, PAIRS),
      checks: ISOLATIONS.flatMap((isolation) =>
        HEATS.map((heat): Check => {
          const outcome = outcomeOf(outcomes, heat, CELL);
          const value = Math.min(speedUp(outcome, isolation, 'mpi-tcp'), speedUp(outcome, isolation, 'mpi-sm'));
          const what = `${isolation} vs mpi4py on its faster transport, ${heat.members} members`;
          return { target: 'P5', what, value, goal: { atLeast: 2 } };
        }),
      ),
    };
  },
};
