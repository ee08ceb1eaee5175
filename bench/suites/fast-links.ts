import type { Bench } from '../harness/bench.ts';
import { hostNames, mpirun, onTestHosts, pythonRanks, shoalRun } from '../harness/commands.ts';
import { CONTENDERS, type ContenderName } from '../harness/contenders.ts';
import { launchAll, type Sample, speedUpOver } from '../harness/counted-launches.ts';
import { type Heat, microsOf, outcomeOf, race, speedUp } from '../harness/race.ts';
import type { Check, Suite } from '../harness/suite.ts';
import { type Pair, tablesOf } from '../report/comparison.ts';
import { countedTable } from '../report/counted-cells.ts';
import { figure } from '../report/figures.ts';
import { cellsOf, floats, MiB } from '../workload/cell.ts';
import { ARRAY_OPERATORS, drawCellsOf, SIZE_CLASSES } from '../workload/counted-plan.ts';

const HOSTS = 2;
const LARGE_BYTES = 16 * MiB;
const HEAT: Heat = {
  members: HOSTS,
  megabits: Number.POSITIVE_INFINITY,
  cells: cellsOf(['broadcast', 'allReduce'], [floats(LARGE_BYTES)]),
  samplesLaunches: true,
};
const LARGE_CONTENDERS: ContenderName[] = ['process', 'process-plain', 'wss-stream', 'gloo', 'mpi-tcp', 'mpi-best'];
const LARGE_PAIRS: Pair[] = [
  ['process', 'wss-stream'],
  ['process-plain', 'gloo'],
  ['process-plain', 'mpi-tcp'],
  ['process-plain', 'mpi-best'],
];

const ON_HOSTS = ['--hosts', hostNames(HOSTS), '--launcher', 'on'];

const COUNTED = {
  process: (plan: string): string[] => shoalRun('bench/jobs/counted-calls.ts', 'process', [plan], ON_HOSTS),
  'mpi-tcp': (plan: string): string[] => [...mpirun(HOSTS, 'tcp', true), ...pythonRanks('counted_mpi.py', plan)],
  gloo: (plan: string): string[] => ['python3', 'bench/peers/counted_gloo.py', plan],
};
type Name = keyof typeof COUNTED;

async function countSmallCalls(bench: Bench): Promise<Sample[]> {
  const { seed, launches, operators, only, fullGloo } = bench.options;
  const samples: Sample[] = [];
  const chosen = ARRAY_OPERATORS.filter((operator) => operators?.includes(operator) ?? true);
  const commandOf = (name: Name, plan: string): string[] =>
    onTestHosts(HOSTS, Number.POSITIVE_INFINITY, COUNTED[name](plan));
  for (let run = 0; run < launches && bench.has('root', 'iproute2'); run++) {
    const hasGloo = fullGloo || only !== undefined || run === 0;
    const names = (Object.keys(COUNTED) as Name[]).filter((name) => bench.wants(name) && (name !== 'gloo' || hasGloo));
    const cells = drawCellsOf(chosen, seed + run, HOSTS, SIZE_CLASSES.slice(0, 2));
    const plan = { members: HOSTS, style: 'as-written', passes: 1, cells, acrossHosts: true } as const;
    samples.push(...(await launchAll(bench, plan, seed + run, names, commandOf)));
  }
  return samples;
}

const TESTBED =
  'Two members each have a network namespace of their own on this machine, and the link between them has no rate limit, ' +
  "so the cores set the speed. Shoal's traffic is encrypted unless it says plaintext. Gloo's and Open MPI's is not.";

function check(what: string, value: number, atLeast: number): Check {
  return { target: 'N1', what, value, goal: { atLeast } };
}

const largeValues: Suite = {
  name: 'fast-links',
  title: 'Large values on a fast link',
  async run(bench) {
    const outcomes = await race(bench, [HEAT], LARGE_CONTENDERS);
    const broadcast = outcomeOf(outcomes, HEAT, HEAT.cells[0]);
    const rates = LARGE_CONTENDERS.map((name) => [
      CONTENDERS[name].title,
      figure((8 * LARGE_BYTES) / microsOf(broadcast, name) / 1000),
    ]);
    const tables = [...tablesOf(outcomes, LARGE_PAIRS, 'ms'), { head: ['Broadcast', 'Gbit/s'], rows: rates }];
    return {
      method: `${TESTBED} Calls are in place. A time is the median of ${bench.options.launches} launches. The wss stream is \`ws\` over TLS with Shoal's cipher: it sends messages of 256 KiB, eight at a time, and copies each into a kept array.`,
      tables,
      checks: [
        check('broadcast, encrypted, vs the wss stream', speedUp(broadcast, 'process', 'wss-stream'), 1),
        ...HEAT.cells.map((cell) => {
          const outcome = outcomeOf(outcomes, HEAT, cell);
          const value = Math.min(
            speedUp(outcome, 'process-plain', 'mpi-tcp'),
            speedUp(outcome, 'process-plain', 'mpi-best'),
          );
          return check(`${cell.operator}, plaintext, vs the faster of MPI TCP and MPI picked`, value, 0.8);
        }),
      ],
    };
  },
};

const smallCalls: Suite = {
  name: 'fast-links-small',
  title: 'Small calls on a fast link',
  async run(bench) {
    const { launches, seed } = bench.options;
    const samples = await countSmallCalls(bench);
    return {
      method: `${TESTBED} The calls are the 10 B and 3 KB cells of [the suite for one host](#one-host), as written and counted by its method (${launches} launches, with seeds from ${seed}). Gloo runs the first seed only. Open MPI has no algorithm to pick for one message between two ranks.`,
      tables: [countedTable('**As written, 2 hosts.**', samples, [['process', 'mpi-tcp']], ['gloo'])],
      checks: [
        check('small calls as written, encrypted, vs MPI TCP', speedUpOver(samples, 'process', 'mpi-tcp'), 0.35),
      ],
    };
  },
};

export const fastLinks = [largeValues, smallCalls];
