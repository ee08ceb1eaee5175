/** Runs the same cells on several contenders in turn. */
import { type Cell, cellsOf, describeCell } from '../workload/cell.ts';
import type { Plan, Timing } from '../workload/timing.ts';
import type { Bench } from './bench.ts';
import { onTestHosts, onTestSites } from './commands.ts';
import { CONTENDERS, type Contender, type ContenderName } from './contenders.ts';
import { median } from './statistics.ts';

/** One launch of each contender. */
export interface Heat {
  /** Where it differs from the standard one, for every contender alike. */
  method?: Partial<Plan['method']>;
  members: number;
  cells: Cell[];
  /** With a rate, each member has a test host of its own. */
  megabits?: number;
  /** Or each has a host in one of two test sites. */
  sites?: Pick<Plan, 'hosts' | 'locations'> & { delayMs: number };
  without?: ContenderName[];
  /** Where launches differ more than batches do, there are several, and the median of each is one sample. */
  samplesLaunches?: boolean;
}

export interface Outcome {
  heat: Heat;
  cell: Cell;
  timings: Partial<Record<ContenderName, Timing>>;
}

export function microsOf({ timings }: Outcome, contender: ContenderName): number {
  return median(timings[contender]?.samples);
}

/** How many times as fast `ours` is as `theirs`. */
export function speedUp(outcome: Outcome, ours: ContenderName, theirs: ContenderName): number {
  return microsOf(outcome, theirs) / microsOf(outcome, ours);
}

/** The outcome of a cell that a target names. It has no timings if the command line left that cell out. */
export function outcomeOf(outcomes: readonly Outcome[], heat: Heat, cell: Cell): Outcome {
  const matches = (other: Outcome): boolean =>
    other.heat.members === heat.members && describeCell(other.cell) === describeCell(cell);
  return outcomes.find(matches) ?? { heat, cell, timings: {} };
}

function adjust(heats: Heat[], { options: { members, operators, sizes } }: Bench): Heat[] {
  const chosen = members?.map((count) => ({
    ...(heats.find((heat) => heat.members === count) ?? heats[0]),
    members: count,
  }));
  return (chosen ?? heats).map((heat) => {
    const ownSizes = new Map(heat.cells.map(({ kind, length }) => [`${kind}${length}`, { kind, length }]));
    const cells = (operators ?? [...new Set(heat.cells.map((cell) => cell.operator))]).flatMap((operator) => {
      const own = heat.cells.filter((cell) => cell.operator === operator);
      if (!sizes && own.length > 0) return own;
      return cellsOf([operator], sizes ?? [...ownSizes.values()].filter(({ length }) => length > 0));
    });
    return { ...heat, cells };
  });
}

async function runHeat(bench: Bench, heat: Heat, names: readonly ContenderName[]): Promise<Outcome[]> {
  const { members, cells, megabits, sites, samplesLaunches } = heat;
  const outcomes = cells.map((cell): Outcome => ({ heat, cell, timings: {} }));
  if (megabits && !bench.has('root', 'iproute2')) return [];
  if (sites && !bench.has('root', 'iproute2', 'wirefilter')) return [];
  const method = { ...bench.method, ...(bench.options.quick ? {} : heat.method) };
  const plan: Plan = { members, cells, method, acrossHosts: Boolean(megabits ?? sites), ...sites };
  for (let run = 0; run < bench.options[samplesLaunches ? 'launches' : 'runs']; run++) {
    for (const name of names) {
      const { title, needs, command }: Contender = CONTENDERS[name];
      if (heat.without?.includes(name) || (needs && !bench.has(needs))) continue;
      let words = command(plan);
      if (megabits) words = onTestHosts(members, megabits, words);
      else if (sites) words = onTestSites(members, sites.delayMs, words);
      const launch = await bench.launch<(Timing | null)[]>(`${title} with ${members} members`, words);
      for (const [index, timing] of launch?.value.entries() ?? []) {
        if (!timing) continue;
        const { timings } = outcomes[index];
        const samples = samplesLaunches ? [median(timing.samples)] : timing.samples;
        timings[name] = { ...timing, samples: [...(timings[name]?.samples ?? []), ...samples] };
      }
    }
  }
  return outcomes;
}

/** The command line may replace the operators, sizes, group sizes and contenders. */
export async function race(bench: Bench, heats: Heat[], contenders: readonly ContenderName[]): Promise<Outcome[]> {
  const names = (bench.options.only?.filter((name) => name in CONTENDERS) as ContenderName[]) ?? contenders;
  const outcomes: Outcome[] = [];
  for (const heat of adjust(heats, bench)) outcomes.push(...(await runHeat(bench, heat, names)));
  return outcomes;
}
