import type { CallOptions } from '@shoal/base';
import type { Steps } from '../lanes/lane.ts';
import type { Payload } from '../values/payload.ts';

/** A call whose arguments are checked and captured. */
export interface Work<Raw, Result> {
  readonly steps: Steps<Raw>;
  /**
   * Turns the algorithm's outcome into the caller's, before the next call starts. If it throws a `Misfit`, the call
   * gives its round back.
   */
  readonly claim?: (raw: Raw) => Result;
  /** The same, once the caller resumes. */
  readonly finish?: (raw: Raw) => Result;
  /** The call takes no value from another member. */
  readonly isSend?: boolean;
  /** Set for a send that owns its bytes and needs no answer, and so may resolve early. */
  readonly parkedBytes?: number;
  /** Its memory can be reused once the algorithm has finished. */
  readonly spent?: Payload;
}

export class Call {
  settled = false;
  /** It has resolved, and goes on in the background. */
  parked = false;
  raw: unknown;
  error: unknown;
  wake: (() => void) | undefined;
  /** Stops its timers, and its listening to a signal. */
  unwatch: (() => void) | undefined;
  previous: Call | undefined;
  next: Call | undefined;

  constructor(
    readonly work: Work<unknown, unknown>,
    readonly options: CallOptions | undefined,
    public round: number,
  ) {}

  resume(): void {
    this.unwatch?.();
    this.wake?.();
  }
}

/** Calls in order. It is a linked list, so that any of them can be withdrawn in constant time. */
export class CallList {
  first: Call | undefined;
  length = 0;
  private last: Call | undefined;

  push(call: Call): void {
    call.previous = this.last;
    if (this.last) this.last.next = call;
    else this.first = call;
    this.last = call;
    this.length++;
  }

  remove(call: Call): void {
    const { previous, next } = call;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    call.previous = call.next = undefined;
    this.length--;
  }

  /** Empties the list and returns what it held. */
  take(): Call[] {
    const calls = [...this];
    for (const call of calls) this.remove(call);
    return calls;
  }

  *[Symbol.iterator](): Iterator<Call> {
    for (let call = this.first; call; call = call.next) yield call;
  }
}
