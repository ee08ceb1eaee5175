/** Runs the headline method's launches, and compares two contenders on them. */
import {
  type CountedCell,
  type CountedPlan,
  drawCells,
  type MemberTimes,
  STYLES,
  type Style,
} from '../workload/counted-plan.ts';
import type { Bench } from './bench.ts';
import { mpirun, pythonRanks, shoalRun } from './commands.ts';
import { bareRing, CONTENDERS, type Contender, type ContenderName } from './contenders.ts';
import { geometricMean, median } from './statistics.ts';

const COMMANDS = {
  process: (plan: string): string[] => shoalRun('bench/jobs/counted-calls.ts', 'process', [plan]),
  thread: (plan: string): string[] => shoalRun('bench/jobs/counted-calls.ts', 'thread', [plan]),
  'bare-ring': (plan: string): string[] => bareRing(JSON.parse(plan)),
  'mpi-sm': (plan: string, members: number): string[] => [
    ...mpirun(members, 'sm'),
    ...pythonRanks('counted_mpi.py', plan),
  ],
  'mpi-tcp': (plan: string, members: number): string[] => [
    ...mpirun(members, 'tcp'),
    ...pythonRanks('counted_mpi.py', plan),
  ],
  gloo: (plan: string): string[] => ['python3', 'bench/peers/counted_gloo.py', plan],
};

export type Name = keyof typeof COMMANDS;
export const NAMES = Object.keys(COMMANDS) as Name[];
export const MEMBERS = [2, 3, 4, 5];
export const PASSES = 5;

const WITH_PASSES: ContenderName[] = ['process', 'thread', 'bare-ring', 'mpi-sm'];
/** Counted calls take as long as they take, and Gloo's take minutes where members outnumber cores. */
const LAUNCH_LIMIT_MS = 900_000;

/** One cell in one pass of one seed's launches. */
export interface Sample<Cell = CountedCell> {
  members: number;
  style: Style;
  seed: number;
  /** From 1. */
  pass: number;
  cell: Cell;
  /** The slowest member's microseconds a call. */
  micros: Partial<Record<ContenderName, number>>;
}

/** One launch of each contender. `commandOf` gets the plan as JSON. */
export async function launchAll<Cell, Contestant extends ContenderName>(
  bench: Bench,
  plan: CountedPlan<Cell>,
  seed: number,
  names: readonly Contestant[],
  commandOf: (name: Contestant, plan: string) => string[],
): Promise<Sample<Cell>[]> {
  const { members, style, cells } = plan;
  const samples = Array.from({ length: plan.passes }, (_, index) =>
    cells.map((cell): Sample<Cell> => ({ members, style, seed, pass: index + 1, cell, micros: {} })),
  );
  for (const name of names) {
    const { title, needs }: Contender = CONTENDERS[name];
    if (needs && !bench.has(needs)) continue;
    const passes = WITH_PASSES.includes(name) ? plan.passes : 1;
    const command = commandOf(name, JSON.stringify({ ...plan, passes }));
    const label = `${title}, ${style}, ${members} members, seed ${seed}`;
    const launch = await bench.launch<MemberTimes[]>(label, command, LAUNCH_LIMIT_MS);
    if (!launch) continue;
    for (let pass = 0; pass < passes; pass++) {
      for (const [index, { micros }] of samples[pass].entries()) {
        micros[name] = Math.max(...launch.value.map((times) => times[pass][index]));
      }
    }
  }
  return samples.flat();
}

/** Contenders take turns within a seed, so that a drift of the machine's speed reaches all alike. */
export async function runLaunches(bench: Bench): Promise<Sample[]> {
  const { options } = bench;
  const samples: Sample[] = [];
  for (let run = 0; run < options.launches; run++) {
    const seed = options.seed + run;
    for (const members of options.members ?? MEMBERS) {
      const cells = drawCells(seed, members).filter(({ operator }) => options.operators?.includes(operator) ?? true);
      const hasGloo = options.fullGloo || options.only !== undefined || (run === 0 && members === 2);
      const isLeftOut = (name: Name): boolean => (name === 'gloo' ? !hasGloo : name === 'bare-ring' && members !== 2);
      const names = NAMES.filter((name) => bench.wants(name) && !isLeftOut(name));
      const commandOf = (name: Name, plan: string): string[] => COMMANDS[name](plan, members);
      for (const style of options.style ? [options.style] : STYLES) {
        // The first pass of a longer launch is a fresh launch like any other.
        const passes = style === 'in-place' && run === 0 && !options.onePass ? PASSES : 1;
        samples.push(...(await launchAll(bench, { members, style, passes, cells }, seed, names, commandOf)));
      }
    }
  }
  return samples;
}

/** How many times as fast `ours` is: the geometric mean over a launch's cells, and the median of that over seeds. */
export function speedUpOver(samples: readonly Sample<unknown>[], ours: ContenderName, theirs: ContenderName): number {
  const means = [...new Set(samples.map(({ seed }) => seed))].map((seed) =>
    geometricMean(
      samples
        .filter((sample) => sample.seed === seed)
        .map(({ micros }) => (micros[theirs] ?? Number.NaN) / (micros[ours] ?? Number.NaN)),
    ),
  );
  return median(means.filter(Number.isFinite));
}

/** The median over the launches. */
export function microsOver(samples: readonly Sample<unknown>[], name: ContenderName): number {
  return median(samples.flatMap(({ micros }) => micros[name] ?? []));
}
