/** Where a message goes. With a `target`, `segment` sees parts of it; without, bytes that last only for the call. */
export interface Sink {
  readonly target?: Uint8Array;
  segment?(bytes: Uint8Array, offset: number): void;
  end?(): void;
}

/** Called when a message starts to arrive. It may post further receives. */
export type Accept = (tag: number, total: number) => Sink;

/**
 * All that an algorithm knows of the world: ordered messages to and from the ranks of one operator. Nothing blocks.
 * Messages are cut into segments at multiples of 8 bytes, so that they can be reduced and forwarded as they arrive.
 */
export interface Lane {
  readonly rank: number;
  readonly size: number;
  /** Whether everything written so far has left, so that its memory may change. */
  readonly flushed: boolean;
  /** Starts a message, whose bytes follow through `write`. */
  open(to: number, tag: number, total: number): void;
  /** `bytes` must stay as they are until they have left. */
  write(to: number, bytes: Uint8Array): void;
  /** `open` and `write` in one. */
  send(to: number, tag: number, bytes: Uint8Array): void;
  /** Waits until `flushed`. */
  flush(): Steps<void>;
  /** Posts a receive for the next message from a rank. */
  receive(from: number, accept: Accept): void;
}

/** An algorithm. `yield` waits for all the receives it has posted, and its call ends once all its sends have left. */
export type Steps<Result> = Generator<void, Result, void>;

export const DISCARD: Sink = {};
export const acceptSignal: Accept = () => DISCARD;
