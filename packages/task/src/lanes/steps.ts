import type { Lane } from './lane.ts';

/** Where a message goes. With a `target`, `segment` sees parts of it; without, bytes that last only for the call. */
export interface Sink {
  readonly target?: Uint8Array;
  segment?(bytes: Uint8Array, offset: number): void;
  end?(): void;
}

/** Called when a message starts to arrive. It may post further receives. */
export type Accept = (tag: number, total: number) => Sink;

/**
 * All that an algorithm of several steps knows of the world: ordered messages to and from the ranks of one operator.
 * Messages are cut into segments at multiples of 8 bytes, so that they can be reduced and forwarded as they arrive.
 */
export interface StepLane extends Pick<Lane, 'rank' | 'size' | 'open' | 'write' | 'send'> {
  /** Posts a receive for the next message from a rank. */
  receive(from: number, accept: Accept): void;
  /** Messages with the tag SEGMENT pass by the posted receives, and go here. It is told their `whole` and their length. */
  onSegment: ((from: number, whole: number, total: number) => Sink) | undefined;
  /** Reads that many more segments from a rank, whatever the algorithm waits for meanwhile. The call waits for them. */
  expectSegments(from: number, count: number): void;
}

export const SEGMENT = 0x3f;

/** An algorithm. `yield` waits for all the receives it has posted, and its call ends once all its sends have left. */
export type Steps<Result> = Generator<typeof SEGMENTS_TOO | undefined, Result, void>;
/** Yielded to wait for the expected segments as well. */
export const SEGMENTS_TOO = true;

export const DISCARD: Sink = {};
export const acceptSignal: Accept = () => DISCARD;
