import { formatBytes, formatCount } from '@shoal/status';
import type { Unit } from '../views.ts';

export function formatIn(unit: Unit, value: number): string {
  const count = value < 100 ? String(Number(value.toFixed(value < 10 ? 2 : 1))) : formatCount(value);
  return (unit.startsWith('bytes') ? formatBytes(value) : count) + (unit.endsWith('/s') ? '/s' : '');
}

export function formatTime(time: number): string {
  return new Date(time).toLocaleTimeString(undefined, { hourCycle: 'h23' });
}

/** With its date, unless that is today's. */
export function formatMoment(time: number): string {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return formatTime(time);
  return `${date.toLocaleDateString(undefined, { day: 'numeric', month: 'short' })} ${formatTime(time)}`;
}

export function formatDay(time: number): string {
  const format = { weekday: 'short', hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
  return new Date(time).toLocaleString(undefined, format);
}
