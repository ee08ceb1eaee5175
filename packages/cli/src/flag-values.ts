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

function toGrace(seconds: string): number {
  const graceMs = toMilliseconds(seconds);
  if (graceMs >= 0 && graceMs <= 2e9) return graceMs;
  throw new InvalidArgumentError('Expected a number from 0 to 2000000.');
}

export const GRACE_FLAG = [
  '--grace <seconds>',
  "from a task's signal to its kill (default: the job's own, or 5)",
  toGrace,
] as const;

/** For a flag that may be given several times. */
export function toList(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
