export const FIRST_RESEND_MS = 1000;
const LONGEST_RESEND_MS = 60_000;

/** Status updates that their job has not acknowledged, each with the time at which to send it again. */
export class StatusOutbox<Status> {
  private readonly unacknowledged = new Map<string, { readonly status: Status; pauseMs: number; dueAt: number }>();

  has(id: string): boolean {
    return this.unacknowledged.has(id);
  }

  /** For an update that has just been sent for the first time. */
  add(id: string, status: Status, now: number): void {
    this.unacknowledged.set(id, { status, pauseMs: FIRST_RESEND_MS, dueAt: now + FIRST_RESEND_MS });
  }

  /** Returns whether it was still waiting. */
  acknowledge(id: string): boolean {
    return this.unacknowledged.delete(id);
  }

  /** Those to send again now. Each pause is twice the last. */
  due(now: number): [id: string, status: Status][] {
    const due: [string, Status][] = [];
    for (const [id, entry] of this.unacknowledged) {
      if (entry.dueAt > now) continue;
      entry.pauseMs = Math.min(2 * entry.pauseMs, LONGEST_RESEND_MS);
      entry.dueAt = now + entry.pauseMs;
      due.push([id, entry.status]);
    }
    return due;
  }

  all(): [id: string, status: Status][] {
    return Array.from(this.unacknowledged, ([id, { status }]) => [id, status]);
  }
}
