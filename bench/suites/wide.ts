import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';
import type { Cost } from '../../test/simulator/costs.ts';
import type { Bench } from '../harness/bench.ts';
import { typescript } from '../harness/commands.ts';
import type { Check, Suite, Table } from '../harness/suite.ts';
import { figure } from '../report/figures.ts';
import { describeBytes, KiB, MiB } from '../workload/cell.ts';

const MEMBERS = 1024;
const OPERATORS = ['broadcast', 'reduce', 'allReduce'] as const;
const SIZES = [8, 2 * KiB, 16 * KiB, 128 * KiB, 256 * KiB, 2 * MiB, 256 * MiB];
const LAUNCH_LIMIT_MS = 900_000;
/** Simulated times cannot disturb each other, but a launch may take 2 GiB. */
const MOST_LAUNCHES = 4;

/** Each operator has a launch of its own for the largest size, which takes longest, and so starts first. */
async function simulate(bench: Bench, perHost: number): Promise<Cost[]> {
  const [largest, ...others] = SIZES.toReversed();
  const launches = [
    ...OPERATORS.toReversed().map((operator) => ({ bytes: largest, operators: [operator] })),
    ...others.map((bytes) => ({ bytes, operators: OPERATORS })),
  ];
  const queue = new PQueue({ concurrency: Math.min(availableParallelism(), MOST_LAUNCHES) });
  const results = await queue.addAll(
    launches.map(({ bytes, operators }) => async () => {
      const words = ['--size', MEMBERS, '--per-host', perHost, '--bytes', bytes, '--operators', operators].map(String);
      const command = typescript('test/simulator/main.ts', '--costs', '--json', ...words);
      const label = `${operators.join(', ')} of ${describeBytes(bytes)}`;
      return (await bench.launch<Cost[]>(label, command, LAUNCH_LIMIT_MS))?.value ?? [];
    }),
  );
  return results.toReversed().flat();
}

function wideSuite(name: string, perHost: number): Suite {
  const where = perHost === 1 ? '1,024 hosts' : `${MEMBERS / perHost} hosts of ${perHost} members`;
  return {
    name,
    title: `${where}, simulated`,
    async run(bench) {
      const costs = await simulate(bench, perHost);
      const costsOf = (operator: string): Cost[] => costs.filter((cost) => cost.operator === operator);
      const ratioOf = ({ micros, floorMicros }: Cost): number => micros / floorMicros;
      const checks = OPERATORS.map(
        (operator): Check => ({
          target: 'N4',
          what: `${operator}, ${where}, of the floor, at the worst size`,
          value:
            costs.length < SIZES.length * OPERATORS.length ? Number.NaN : Math.max(...costsOf(operator).map(ratioOf)),
          goal: { atMost: 2 },
        }),
      );
      const describe = (cost: Cost): string =>
        `${figure(cost.micros / 1000)} (${figure(ratioOf(cost), '×')}, ${cost.algorithm ?? 'whole'})`;
      const table: Table = {
        head: ['ms a call (of the floor, algorithm)', ...OPERATORS],
        rows: costsOf(OPERATORS[0]).map(({ bytes }) => [
          describeBytes(bytes),
          ...costs.filter((cost) => cost.bytes === bytes).map(describe),
        ]),
      };
      const method =
        'One call of the real operators in [the simulator](../internals/algorithms.md#simulated-links), on links of 1 Gbit/s and ' +
        '0.1 ms in one rack. The floor is log₂(hosts) latencies, plus the time of the least bytes that a host must ' +
        'move. The times are simulated, and so the same on any machine.';
      return { method, tables: [table], checks };
    },
  };
}

export const wideSuites = [wideSuite('wide', 1), wideSuite('wide-shared', 8)];
