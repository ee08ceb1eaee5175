/** What a worker offers or a process reserves. The master counts it, and does not enforce it. */
export interface Resources {
  readonly cpus: number;
  readonly memoryMb: number;
}

export const NOTHING: Resources = { cpus: 0, memoryMb: 0 };

export const DEFAULT_EVALUATOR: Resources = { cpus: 1, memoryMb: 256 };

/** Cpus count in thousandths, so that ten times 0.1 is exactly 1. */
const CPU_STEPS = 1000;
export const LEAST_CPUS = 1 / CPU_STEPS;

/** `base` and `times` times `extra`. */
export function plus(base: Resources, extra: Resources, times = 1): Resources {
  return {
    cpus: (steps(base.cpus) + times * steps(extra.cpus)) / CPU_STEPS,
    memoryMb: base.memoryMb + times * extra.memoryMb,
  };
}

export function total(parts: readonly Resources[]): Resources {
  return parts.reduce((sum, part) => plus(sum, part), NOTHING);
}

/** How many of `each` there is room for. */
export function howManyFit(room: Resources, each: Resources): number {
  const byCpus = each.cpus > 0 ? Math.floor(steps(room.cpus) / steps(each.cpus)) : Number.POSITIVE_INFINITY;
  return Math.max(0, Math.min(byCpus, Math.floor(room.memoryMb / each.memoryMb)));
}

export function describeResources({ cpus, memoryMb }: Resources): string {
  return `${cpus} ${cpus === 1 ? 'cpu' : 'cpus'} and ${memoryMb} MB`;
}

function steps(cpus: number): number {
  return Math.round(cpus * CPU_STEPS);
}
