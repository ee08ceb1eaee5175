import {
  counted,
  describeHoldUps,
  describeTraffic,
  describeWork,
  formatDuration,
  type GroupStatus,
  hasEnded,
  type JobStatus,
} from '@shoal/status';
import { oneLine } from './live-view.ts';

/** A job that ends sooner needs no progress. */
const SILENT_MS = 1000;
/** A job's first changes to its groups each get a line. */
const IMMEDIATE_LINES = 8;
const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 60_000;
const MAX_GROUPS = 4;
const MAX_HOLD_UPS = 2;

/** Picks the few statuses that are worth a line in a log: the first changes, and then one ever less often. */
export class ProgressLines {
  private immediateLines = 0;
  private lastStates: string[] = [];
  private pauseMs = FIRST_PAUSE_MS;
  private lastAt: number | undefined;

  lineFor(status: JobStatus, now: number): string | undefined {
    if (status.elapsedMs < SILENT_MS) return undefined;
    const active = status.groups.filter((group) => !hasEnded(group) && group.filled > 0);
    // 'starting' is brief, so only the change to 'running' gets a line.
    const states = active
      .filter(({ state }) => state !== 'starting')
      .map(({ id, filled, state }) => `${id} ${filled} ${state}`);
    const changed = states.some((item) => !this.lastStates.includes(item));
    this.lastStates = states;
    this.lastAt ??= now;
    if (changed && this.immediateLines < IMMEDIATE_LINES) this.immediateLines++;
    else if (now - this.lastAt >= this.pauseMs) this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    else return undefined;
    this.lastAt = now;
    const hidden = Math.max(0, active.length - MAX_GROUPS);
    const parts = [describeWork(status), ...active.slice(0, MAX_GROUPS).map(describeGroup)];
    if (hidden > 0) parts.push(counted(hidden, 'more group'));
    return oneLine(`${formatDuration(status.elapsedMs)}: ${parts.join('; ')}`);
  }
}

function describeGroup(group: GroupStatus): string {
  const { name, filled, size, state } = group;
  return [`${name} ${filled}/${size} ${state}`, describeTraffic(group), ...describeHoldUps(group, MAX_HOLD_UPS)]
    .filter(Boolean)
    .join(', ');
}
