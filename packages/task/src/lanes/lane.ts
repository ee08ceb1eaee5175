import type { NumericArray } from '../values/element-types.ts';
import type { Inbound } from './inbound.ts';

/** Ordered messages to and from the ranks of one operator, as a call uses them. Nothing blocks. */
export interface Lane {
  readonly rank: number;
  readonly size: number;
  /** Whether everything written so far has left, so that its memory may change. */
  readonly flushed: boolean;
  /** Starts a message, whose bytes follow through `write`. */
  open(to: number, tag: number, total: number): void;
  /** `bytes` must stay as they are until they have left. */
  write(to: number, bytes: Uint8Array): void;
  /** `open` and `write` in one. `whole` is the byte length of the array that this is a share of. */
  send(to: number, tag: number, array: NumericArray, whole?: number): void;
  /** The same to several ranks. Those on this host read one copy. */
  sendToEach(targets: readonly number[], tag: number, array: NumericArray): void;
  from(rank: number): Inbound;
  /** Call it before sends that `captureUnsent` may follow, which cannot take back a segment that a socket has borrowed. */
  expectCapture(): void;
  /** Copies what has not left yet, so that the caller or the result may overwrite it. */
  captureUnsent(): void;
}

/** Stands for every rank, in `Work.advance`. */
export const ANY_RANK = -1;

/** One call's part in an algorithm, with its arguments checked. It ends once it is done and its sends have left. */
export interface Work<Result = unknown> {
  /** The call takes no value from another member. */
  readonly isSend: boolean;
  /** Set for a send that needs no answer and is not borrowed, and so may resolve early. */
  readonly parkedBytes: number | undefined;
  /** The caller's array that it fills. */
  readonly into: NumericArray | undefined;
  /** How much of the caller's memory it still reads, although the caller may change that once the call has returned. */
  readonly uncapturedBytes: number;
  /** Copies that, and needs no `expectCapture`. It may come before the first `advance`. */
  capture?(lane: Lane): void;
  /** Does what can be done, and returns whether it is done. `from` is the only rank with news, or ANY_RANK. */
  advance(lane: Lane, from: number): boolean;
  /** If it throws, only this call fails. */
  result(): Result;
  /** What a send resolves with while it goes on in the background. Its `result` is the same. */
  earlyResult?(): Result;
  /** It waits for the driver, so polling would be in vain. */
  readonly needsEvent?: boolean;
  /** For a call that waits for the first of several ranks, and takes nothing from them. */
  awaitedRanks?(): number[];
  /** It will not be advanced again. */
  cancel?(): void;
}
