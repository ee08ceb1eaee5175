import { median, spread } from '../harness/statistics.ts';

export const ABSENT = '–';

export function figure(value: number, unit = '', digits = 3): string {
  return Number.isNaN(value) ? ABSENT : `${value.toLocaleString('en', { maximumSignificantDigits: digits })}${unit}`;
}

/** The median of samples in microseconds, and their spread. */
export function timeFigure(samples: readonly number[] = [], unit: 'µs' | 'ms' = 'µs'): string {
  const text = figure(median(samples) / (unit === 'ms' ? 1000 : 1));
  return samples.length > 1 ? `${text} ±${Math.round(spread(samples) * 100)}%` : text;
}

/** How many times as fast Shoal is. A lost cell is bold. */
export function ratioFigure(ratio: number): string {
  return ratio < 1 ? `**${figure(ratio, '×')}**` : figure(ratio, '×');
}
