import { invalid, ShoalError } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import type { Sendable } from '../collectives/direct/sending.ts';
import type { CallQueue } from '../groups/call-queue.ts';
import type { Membership } from '../groups/membership.ts';
import type { StepPlan } from '../lanes/stepped-work.ts';
import type { Steps } from '../lanes/steps.ts';
import { Routes } from '../topology/routes.ts';
import { arrayTypeOf, PLAIN_ARRAY } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import {
  BORROW,
  type Capture,
  COPY,
  COPY_TO_KEEP,
  type Payload,
  recycle,
  sizeOf,
  toPayload,
  toValue,
} from '../values/payload.ts';
import { ShortPath, type ShortPlan } from './short-path.ts';
import type { Operator, SendOptions } from './types.ts';

/** An operator as one member of one epoch uses it. */
export class Binding {
  readonly routes: Routes;
  readonly codec: Codec<unknown> | undefined;
  readonly isRoot: boolean;

  constructor(
    readonly membership: Membership,
    readonly index: number,
    readonly operator: Operator,
    root = membership.rootOf(index),
  ) {
    const layout = operator.reducer ? membership.reducingLayout : membership.layout;
    this.routes = new Routes(layout, root, operator.topology, membership.host.tuning);
    this.codec = operator.codec;
    this.isRoot = root === membership.rank;
  }

  /** The one queue of a collective. */
  get queue(): CallQueue {
    return this.membership.queueAt({ operator: this.index });
  }

  /** The other ranks, starting with the next, so that no member is sent to first by all. */
  others(): number[] {
    const { rank, size } = this.membership;
    return Array.from({ length: size - 1 }, (_, index) => (rank + 1 + index) % size);
  }

  /** Undefined unless the operator's values go directly, as they are. */
  shortPath(plan: ShortPlan): ShortPath | undefined {
    return this.routes.isDirect && !this.codec ? new ShortPath(this.queue, plan) : undefined;
  }

  /** Throws unless this member is the root, or unless it is not. */
  requireRoot(required: boolean, method: 'send' | 'receive'): void {
    if (this.isRoot === required) return;
    const other = method === 'send' ? 'receive' : 'send';
    throw required
      ? new ShoalError(
          'NOT_ROOT',
          `only the root, ${this.membership.members[this.routes.root]}, may call ${method}: call ${other}`,
        )
      : new ShoalError('INVALID_ARGUMENT', `this task is the root, which calls ${other} and not ${method}`);
  }

  capture(value: unknown, options: SendOptions | undefined): Payload {
    // `borrow` lends the value, not the memory that a codec returns, which it may use again for the next one.
    return toPayload(value, this.codec, this.codec ? COPY : captureFor(options));
  }

  /** For a direct call, which captures a typed array only if it has to wait. */
  pack(value: unknown, options: SendOptions | undefined): Sendable {
    return this.isPlainArray(value) ? value : this.capture(value, options);
  }

  /** The same, for a value that goes into the caller's own result. */
  packOwn(value: unknown): Sendable {
    return this.isPlainArray(value) ? value : toPayload(value, this.codec, COPY_TO_KEEP);
  }

  /** An algorithm that ends with a payload for the caller. */
  receiving(steps: Steps<Payload>, into: NumericArray | undefined): StepPlan<Payload, unknown> {
    return { steps, into, finish: (payload) => toValue(payload, this.codec, into) };
  }

  private isPlainArray(value: unknown): value is NumericArray {
    return this.codec === undefined && arrayTypeOf(value) !== undefined;
  }
}

export function captureFor(options: SendOptions | undefined): Capture {
  return options?.borrow ? BORROW : COPY;
}

/** An algorithm that only sends. With its own copy of the value it can go on after the caller has. */
export function sending(
  steps: Steps<unknown>,
  bytes: number,
  options: SendOptions | undefined,
): StepPlan<unknown, void> {
  return { steps, finish: nothing, isSend: true, parkedBytes: options?.borrow ? undefined : bytes };
}

/** The same, for a payload that only this call uses. */
export function sendingPayload(
  steps: Steps<unknown>,
  payload: Payload,
  options: SendOptions | undefined,
): StepPlan<unknown, void> {
  return { ...sending(steps, sizeOf(payload), options), flushed: () => recycle(payload) };
}

export function intoOf(options: { into?: unknown } | undefined): NumericArray | undefined {
  const into = options?.into;
  if (into !== undefined && arrayTypeOf(into) === undefined) throw invalid('into', PLAIN_ARRAY, into);
  return into as NumericArray | undefined;
}

/** An algorithm that posts all its sends at once, when its turn comes. */
// biome-ignore lint/correctness/useYield: the generator only defers `post`
export function* inTurn<Result>(post: () => Result): Steps<Result> {
  return post();
}

function nothing(): void {}
