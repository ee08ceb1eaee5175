/** Older reports fade with this time constant. */
const MEMORY_MS = 1500;

/** Moving averages of what one member of one group reports. */
export class MemberRates {
  roundsPerSecond = 0;
  bytesPerSecond = 0;
  waitShare = 0;
  private coveredMs = 0;
  private heardAt = 0;
  private spacingMs = 0;

  /** A report that covers `ms`. */
  add(now: number, ms: number, done: { rounds: number; bytes: number; waitedMs: number }): void {
    if (ms <= 0) return;
    this.coveredMs += ms;
    const weight = Math.max(ms / this.coveredMs, 1 - Math.exp(-ms / MEMORY_MS));
    this.roundsPerSecond += weight * ((1000 * done.rounds) / ms - this.roundsPerSecond);
    this.bytesPerSecond += weight * ((1000 * done.bytes) / ms - this.bytesPerSecond);
    this.waitShare += weight * (done.waitedMs / ms - this.waitShare);
    this.heardAt = now;
    this.spacingMs = ms;
  }

  /** A task that computes cannot report, so what it said last holds only for a while. */
  isFresh(now: number, intervalMs: number): boolean {
    return now - this.heardAt < 3 * Math.max(intervalMs, this.spacingMs);
  }
}

/** The typical member must wait for at least this share of its time, and the straggler for under half as much. */
const NOTABLE_WAIT_SHARE = 0.3;

/** The member that waits least, if the others mostly wait and it clearly does not. */
export function findStraggler<Member extends { waitShare: number }>(members: readonly Member[]): Member | undefined {
  const [least, ...others] = members.toSorted((left, right) => left.waitShare - right.waitShare);
  const typical = others[Math.floor(others.length / 2)]?.waitShare ?? 0;
  return typical >= NOTABLE_WAIT_SHARE && least.waitShare < typical / 2 ? least : undefined;
}
