import { type Deferred, deferred } from '@shoal/base';

/** How long calls that need no waiting may keep timers and sockets from running. */
const SLICE_MS = 4;
/** Capturing a stack costs microseconds, so calls earn the right to one with time. */
const MS_PER_STACK = 2;
const MAX_SAVED_STACKS = 64;

export interface CallSite {
  stack?: string;
}

export interface Pacer {
  /** Marks the start of a call. Returns its stack, unless calls come too fast to afford one. */
  begin(caller: (...args: never[]) => unknown): CallSite | undefined;
  /** The same without a stack, for a call that cannot fail. Returns `pause`. */
  pace(): Promise<void> | undefined;
  /** When a tight loop has used up its slice: a promise for the next turn of the event loop. */
  readonly pause: Promise<void> | undefined;
}

export class EventLoopPacer implements Pacer {
  pause: Promise<void> | undefined;
  private nextTurn: Promise<void> | undefined;
  private turnStart = 0;
  private gate: Deferred<void> | undefined;
  private stacksPaidUntil = Number.NEGATIVE_INFINITY;

  begin(caller: (...args: never[]) => unknown): CallSite | undefined {
    const now = performance.now();
    this.pace();
    if (this.stacksPaidUntil > now) return undefined;
    this.stacksPaidUntil = Math.max(this.stacksPaidUntil, now - MAX_SAVED_STACKS * MS_PER_STACK) + MS_PER_STACK;
    const origin = {};
    Error.captureStackTrace(origin, caller);
    return origin;
  }

  pace(): Promise<void> | undefined {
    // Unoptimised code reads this clock several times faster. A change of the system's time affects one slice.
    const now = Date.now();
    if (this.nextTurn === undefined) this.startTurn(now);
    else if (now - this.turnStart > SLICE_MS || now < this.turnStart) this.pause = this.nextTurn;
    return this.pause;
  }

  /** No new slice begins until `release`. */
  hold(): void {
    this.gate ??= deferred();
  }

  release(): void {
    this.gate?.resolve();
    this.gate = undefined;
  }

  private startTurn(now: number): void {
    this.turnStart = now;
    this.nextTurn = new Promise((resolve) => {
      setImmediate(async () => {
        if (this.gate) await this.gate.promise;
        this.nextTurn = this.pause = undefined;
        resolve();
      });
    });
  }
}
