import { tryCall } from '@shoal/base';
import { parsePortRange } from '@shoal/wire';
import { InvalidArgumentError } from 'commander';

export function toCount(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number.');
}

export function toNumber(text: string): number {
  if (/^-?(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a number.');
}

/** Seconds on the command line, milliseconds inside. */
export function toMilliseconds(seconds: string): number {
  return Math.round(toNumber(seconds) * 1000);
}

/** Makes `parse` refuse a number outside the range. */
export function within(least: number, most: number, parse: (text: string) => number): (text: string) => number {
  return (text) => {
    if (toNumber(text) >= least && toNumber(text) <= most) return parse(text);
    throw new InvalidArgumentError(`Expected a number from ${least} to ${most}.`);
  };
}

export const GRACE_FLAG = [
  '--grace <seconds>',
  "from a task's signal to its kill (default: the job's own, or 5)",
  within(0, 2_000_000, toMilliseconds),
] as const;

function toPorts(text: string): string {
  if (tryCall(() => parsePortRange(text))) return text;
  throw new InvalidArgumentError('Expected a range such as 50000-50999.');
}

export const PORTS_FLAG = [
  '--ports <first-last>',
  'the ports that hosts can dial on each other (default: SHOAL_PORTS, or all)',
  toPorts,
] as const;

/** For a flag that may be given several times. */
export function toList(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
