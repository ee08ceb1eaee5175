/** How the terminal and the dashboard put a status into words. It runs in browsers too. */
import type { GroupStatus, JobStatus } from './job-status.ts';

export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const value = bytes / 1024 ** power;
  return `${power === 0 || value >= 100 ? Math.round(value) : value.toFixed(1)} ${units[power]}`;
}

export function formatRate(perSecond: number): string {
  return `${perSecond > 0 && perSecond < 10 ? perSecond.toFixed(1) : formatCount(perSecond)}/s`;
}

/** A time between two hosts' clocks may be negative, and shows as zero. */
export function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds < 10) return `${(Math.floor(Math.max(0, ms) / 100) / 10).toFixed(1)} s`;
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Such as "4 evaluators, 2 tasks running, 1 failed". */
export function describeWork({ evaluators, tasks }: JobStatus): string {
  return [
    counted(evaluators.ready, 'evaluator') + (evaluators.starting > 0 ? ` (${evaluators.starting} more starting)` : ''),
    `${counted(tasks.running, 'task')} running`,
    tasks.completed > 0 && `${formatCount(tasks.completed)} completed`,
    tasks.failed > 0 && `${formatCount(tasks.failed)} failed`,
  ]
    .filter(Boolean)
    .join(', ');
}

/** Such as "1,200 rounds (40/s), 3.1 MiB/s". Empty if nothing has moved. */
export function describeTraffic({ state, rounds, bytes, roundsPerSecond, bytesPerSecond }: GroupStatus): string {
  if (rounds === 0 && bytes === 0) return '';
  if (state !== 'running' || roundsPerSecond < 0.05) return `${counted(rounds, 'round')}, ${formatBytes(bytes)}`;
  return `${counted(rounds, 'round')} (${formatRate(roundsPerSecond)}), ${formatBytes(bytesPerSecond)}/s`;
}

/** What holds a group up, a line apiece and at most `most` of them. */
export function describeHoldUps({ wait, straggler }: GroupStatus, most: number): string[] {
  if (!wait) return straggler === undefined ? [] : [`straggler: ${straggler}`];
  const { places, stalled } = wait;
  const lines = places.map(({ who, ms, text }, index) => {
    const start = (stalled && index === 0 ? 'stalled: ' : '') + (places.length > 1 ? `${who} ` : '');
    return `${start}waiting ${Math.floor(ms / 1000)} s ${text}`;
  });
  if (lines.length <= most) return lines;
  return [...lines.slice(0, most - 1), `and waits in ${counted(lines.length - most + 1, 'other call')}`];
}

/** No task is in it, and none is to come. */
export function hasEnded({ state, deserted }: GroupStatus): boolean {
  return state === 'finished' || state === 'stopped' || deserted === true;
}
