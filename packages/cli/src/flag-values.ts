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

/** For a flag that may be given several times. */
export function toList(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}
