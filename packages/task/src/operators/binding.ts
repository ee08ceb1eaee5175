import { invalid, ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import type { Work } from '../groups/call.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import type { Membership } from '../groups/membership.ts';
import type { Steps } from '../lanes/lane.ts';
import { Routes } from '../topology/routes.ts';
import { arrayTypeOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { BORROW, type Capture, COPY, collect, type Payload, sizeOf, toPayload, toValue } from '../values/payload.ts';
import type { Operator, SendOptions } from './types.ts';

/** An operator as one member of one epoch uses it. */
export class Binding {
  readonly routes: Routes;
  readonly codec: Codec<unknown> | undefined;

  constructor(
    readonly membership: Membership,
    readonly index: number,
    readonly operator: Operator,
  ) {
    const root = membership.rankOf(membership.roster.roots[index]) as number;
    this.routes = new Routes(membership.layout, root, operator.topology, membership.host.tuning);
    this.codec = operator.codec;
  }

  /** The one queue of a collective. */
  get queue(): CallQueue {
    return this.membership.queueAt({ operator: this.index });
  }

  /** Throws unless this member is the root, or unless it is not. */
  requireRoot(required: boolean, method: 'send' | 'receive'): void {
    const { rank, members } = this.membership;
    if ((rank === this.routes.root) === required) return;
    const other = method === 'send' ? 'receive' : 'send';
    throw required
      ? new ShoalError('NOT_ROOT', `only the root, ${members[this.routes.root]}, may call ${method}: call ${other}`)
      : new ShoalError('INVALID_ARGUMENT', `this task is the root, which calls ${other} and not ${method}`);
  }

  capture(value: unknown, options: SendOptions | undefined): Payload {
    // `borrow` lends the value, not the memory that a codec returns, which it may use again for the next one.
    return toPayload(value, this.codec, this.codec ? COPY : captureFor(options));
  }

  /** A call that ends with a payload for the caller. */
  receiving(steps: Steps<Payload>, into: NumericArray | undefined): Work<Payload, unknown> {
    return { steps, finish: (payload) => toValue(payload, this.codec, into) };
  }

  /** A call that ends with a payload from each member. */
  collecting(steps: Steps<Payload[]>, into: NumericArray | undefined): Work<Payload[], unknown[]> {
    return { steps, finish: (payloads) => this.collect(payloads, into) };
  }

  collect(payloads: readonly Payload[], into: NumericArray | undefined): unknown[] {
    return collect(
      payloads.map((payload) => toValue(payload, this.codec)),
      into,
    );
  }
}

export function captureFor(options: SendOptions | undefined): Capture {
  return options?.borrow ? BORROW : COPY;
}

/** A call that only sends. With its own copy of the value it can go on after the caller has. */
export function sending(
  steps: Steps<unknown>,
  bytes: number,
  options: SendOptions | undefined,
  spent?: Payload,
): Omit<Work<unknown, void>, 'claim'> {
  return { steps, finish: nothing, isSend: true, parkedBytes: options?.borrow ? undefined : bytes, spent };
}

/** The same, for a payload that only this call uses. */
export function sendingPayload(
  steps: Steps<unknown>,
  payload: Payload,
  options: SendOptions | undefined,
): Work<unknown, void> {
  return sending(steps, sizeOf(payload), options, payload);
}

export function intoOf(options: { into?: unknown } | undefined): NumericArray | undefined {
  const into = options?.into;
  if (into !== undefined && arrayTypeOf(into) === undefined) throw invalid('into', 'a typed array', into);
  return into as NumericArray | undefined;
}

/** An algorithm that posts all its sends and receives at once, when its turn comes. */
// biome-ignore lint/correctness/useYield: the generator only defers `post`
export function* inTurn<Result>(post: () => Result): Steps<Result> {
  return post();
}

function nothing(): void {}
