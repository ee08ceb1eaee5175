import type { ContenderName } from '../harness/contenders.ts';
import { type Heat, microsOf, type Outcome, race } from '../harness/race.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { chartOf, type Pair, tablesOf } from '../report/comparison.ts';
import { type Cell, describeCell, floats, KiB, OPERATORS } from '../workload/cell.ts';
import { WITH_SHARES } from '../workload/counted-plan.ts';
import { limitMicros } from './hosts.ts';

const MEMBERS = 5;
const CELLS = OPERATORS.filter((operator) => operator !== 'barrier').flatMap((operator) =>
  [64 * KiB, 1280 * KiB].map(
    (bytes): Cell => ({ operator, ...floats(WITH_SHARES.includes(operator) ? MEMBERS * bytes : bytes) }),
  ),
);
/** A link that has been idle lets 7 ms of bytes through at once, which would flatter a short batch. */
const METHOD = { warmUpMs: 200, sampleMs: 200, samples: 3 };
const HEAT: Heat = { members: MEMBERS, megabits: 300, cells: CELLS, method: METHOD };
const PEERS: ContenderName[] = ['gloo', 'mpi-tcp', 'mpi-best'];
const PAIRS = PEERS.map((peer): Pair => ['process-copy', peer]);

function checkOf(outcome: Outcome): Check {
  return {
    target: 'N2',
    what: `${describeCell(outcome.cell)}, of the link limit`,
    value: (100 * limitMicros(outcome)) / microsOf(outcome, 'process-copy'),
    unit: '%',
    goal: { atLeast: 90 },
  };
}

export const operators: Suite = {
  name: 'operators',
  title: 'Every operator across hosts',
  async run(bench) {
    const outcomes = await race(bench, [HEAT], ['process-copy', ...PEERS]);
    return {
      method:
        'Five hosts as above, at 300 Mbit/s, with 64 KiB and 1,280 KiB a member. A cell names the whole array, which ' +
        "five operators share among the members. Shoal's calls pass no options, and the peers work in place. " +
        `A cell warms up for ${METHOD.warmUpMs} ms, and has ${METHOD.samples} batches of about ${METHOD.sampleMs} ms. ` +
        "A link that has been idle lets 256 KiB through at once, so a batch can pass 100% by a few points. A channel's " +
        'call is a round trip, in which each direction is idle half the time, and so passes it by far.',
      tables: tablesOf(outcomes, PAIRS, 'ms'),
      checks: outcomes.map(checkOf),
      chart: chartOf(outcomes, PAIRS),
    };
  },
};
