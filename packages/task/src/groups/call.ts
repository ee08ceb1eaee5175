import type { CallOptions } from '@shoal/base';
import type { Work } from '../lanes/lane.ts';

/** A call that could not finish at once. */
export class Call {
  settled = false;
  /** It has resolved, and goes on in the background. */
  parked = false;
  /** Only a channel's receive has it before its caller resumes. */
  result: { readonly value: unknown } | undefined;
  error: unknown;
  wake: (() => void) | undefined;
  /** Stops its timers, and its listening to a signal. */
  unwatch: (() => void) | undefined;
  previous: Call | undefined;
  next: Call | undefined;

  constructor(
    readonly work: Work,
    readonly options: CallOptions | undefined,
    public round: number,
    readonly root: number,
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
