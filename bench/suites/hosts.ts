import type { ContenderName } from '../harness/contenders.ts';
import { type Heat, microsOf, type Outcome, outcomeOf, race, speedUp } from '../harness/race.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { chartOf, type Pair, tablesOf } from '../report/comparison.ts';
import { figure } from '../report/figures.ts';
import { type Cell, cellsOf, floats, MiB } from '../workload/cell.ts';

const CELLS = cellsOf(['broadcast', 'allReduce'], [floats(16 * MiB)]);
const HEATS: Heat[] = [
  { members: 4, megabits: 1000, cells: CELLS },
  // The star would take a quarter of a minute for what 4 hosts already show.
  { members: 8, megabits: 250, cells: CELLS, without: ['ws-star'] },
];
/** The warm-up is one call, and the samples are the five that follow it. */
const SECOND_CALL: Heat = {
  members: 6,
  megabits: 400,
  cells: cellsOf(['broadcast', 'allReduce'], [floats(11e6)]),
  method: { firstWarmUpMs: 1, warmUpMs: 1, budgetMs: 5000 },
  without: ['ws-star'],
};
const CONTENDERS: ContenderName[] = ['process', 'process-copy', 'gloo', 'mpi-tcp', 'mpi-best', 'ws-star'];
const PAIRS: Pair[] = [
  ['process', 'gloo'],
  ['process', 'mpi-tcp'],
  ['process', 'mpi-best'],
  ['process', 'ws-star'],
];

/** A full Ethernet frame of 1,514 bytes carries 1,448 of TCP payload. */
const FRAMING = 1514 / 1448;

/** The least time in which the busiest link can carry its part. */
export function limitMicros({ heat: { members, megabits = Number.NaN }, cell }: Outcome): number {
  const others = (members - 1) / members;
  const copies = { broadcast: 1, reduce: 1, allReduce: 2 * others, channel: 2 }[cell.operator as string] ?? others;
  return (copies * cell.length * 32 * FRAMING) / megabits;
}

function checksOf(outcomes: Outcome[], heat: Heat): Check[] {
  const [broadcast, allReduce] = heat.cells.map((cell) => outcomeOf(outcomes, heat, cell));
  const where = `${heat.members} hosts`;
  const ofLimit = (outcome: Outcome, ours: ContenderName): Pick<Check, 'value' | 'unit' | 'goal'> => ({
    value: (100 * limitMicros(outcome)) / microsOf(outcome, ours),
    unit: '%',
    goal: { atLeast: 90 },
  });
  return [
    {
      target: 'P1',
      what: `broadcast, ${where}, copying, vs the faster of Gloo and MPI TCP`,
      value: Math.min(speedUp(broadcast, 'process-copy', 'gloo'), speedUp(broadcast, 'process-copy', 'mpi-tcp')),
      goal: { atLeast: heat.members < 8 ? 2.5 : 5 },
    },
    { target: 'P1', what: `broadcast, ${where}, copying, of the link limit`, ...ofLimit(broadcast, 'process-copy') },
    { target: 'P2', what: `allReduce, ${where}, of the link limit`, ...ofLimit(allReduce, 'process') },
    {
      target: 'P2',
      what: `allReduce, ${where}, vs MPI TCP`,
      value: speedUp(allReduce, 'process', 'mpi-tcp'),
      goal: { atLeast: 1.7 },
    },
  ];
}

function describeHeat(heat: Heat): string {
  const [broadcast, allReduce] = heat.cells.map((cell) =>
    figure(limitMicros({ heat, cell, timings: {} }) / 1000, ' ms'),
  );
  return `${heat.members} hosts at ${figure(heat.megabits as number)} Mbit/s allow a broadcast in ${broadcast} and an allReduce in ${allReduce}`;
}

export const hosts: Suite = {
  name: 'hosts',
  title: 'Across hosts',
  async run(bench) {
    const outcomes = await race(bench, HEATS, CONTENDERS);
    return {
      method:
        'Each member has a network namespace of its own on this machine, with a link that is limited in both ' +
        "directions and adds no delay. Shoal's traffic is encrypted, and the peers' is not. " +
        `Counting TCP and Ethernet headers, ${HEATS.map(describeHeat).join('; ')}.`,
      tables: tablesOf(outcomes, PAIRS, 'ms'),
      checks: HEATS.flatMap((heat) => checksOf(outcomes, heat)).sort((a, b) => a.target.localeCompare(b.target)),
      chart: chartOf(outcomes, PAIRS),
    };
  },
};

export const secondCall: Suite = {
  name: 'second-call',
  title: 'Across hosts, from the second call',
  async run(bench) {
    const outcomes = await race(bench, [SECOND_CALL], CONTENDERS);
    const slowest = (cell: Cell, target: 'P1' | 'P2', ours: ContenderName): Check => {
      const outcome = outcomeOf(outcomes, SECOND_CALL, cell);
      const value = (100 * limitMicros(outcome)) / Math.max(...(outcome.timings[ours]?.samples ?? [Number.NaN]));
      return {
        target,
        what: `${cell.operator}, the slowest of those calls, of the link limit`,
        value,
        unit: '%',
        goal: { atLeast: 90 },
      };
    };
    const [broadcast, allReduce] = SECOND_CALL.cells;
    const checks = [
      ...checksOf(outcomes, SECOND_CALL),
      slowest(broadcast, 'P1', 'process-copy'),
      slowest(allReduce, 'P2', 'process'),
    ];
    return {
      method: `The same hosts, timed over the second to the sixth call of each operator. ${describeHeat(SECOND_CALL)}.`,
      tables: tablesOf(outcomes, PAIRS, 'ms'),
      checks: checks.sort((a, b) => a.target.localeCompare(b.target)),
    };
  },
};
