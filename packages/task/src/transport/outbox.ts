import { DEFAULT_TUNING } from '../tuning.ts';
import { arrayTypeOf } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import { Memory } from '../values/memory.ts';

const SLOTS = 16;
const SLOT_BYTES = DEFAULT_TUNING.segmentBytes;
export const OUTBOX_BYTES = SLOTS * SLOT_BYTES;
/** A smaller copy for each reader costs less than keeping track of them. */
const MIN_SHARED_BYTES = 16 * 1024;
/** Over a longer message its readers drift further apart than the slots reach, and each then costs a copy anyway. */
const MAX_SHARED_BYTES = 2 * OUTBOX_BYTES;

/** In place of a key: the message has one reader. */
export const UNSHARED = 0;
let lastKey = UNSHARED;

/** Names one message's bytes, which are the same for all its readers. */
export function keyFor(readers: number, bytes: number): number {
  return readers > 1 && bytes >= MIN_SHARED_BYTES && bytes <= MAX_SHARED_BYTES ? ++lastKey : UNSHARED;
}

export interface OutboxReader {
  /** Whether it has released its ring up to that position. */
  hasPassed(position: number): boolean;
}

interface Slot {
  readonly start: number;
  key: number;
  offset: number;
  length: number;
  /** The end of the last frame that refers to it, in each reader's ring. */
  readonly references: Map<OutboxReader, number>;
}

/**
 * Memory that an evaluator writes and all its peers on the host read. A segment for several of them is copied here once,
 * and the frames in their rings refer to it. It is only a cache: with no slot free, a segment goes in each ring. So the
 * slots that a lost reader never released are left alone, since it may still be running.
 */
export class Outbox {
  private readonly memory: Memory;
  /** The least recently filled comes first. */
  private readonly slots = Array.from(
    { length: SLOTS },
    (_, index): Slot => ({ start: index * SLOT_BYTES, key: UNSHARED, offset: 0, length: 0, references: new Map() }),
  );

  constructor(readonly buffer: ArrayBufferLike) {
    this.memory = new Memory(buffer);
  }

  /**
   * Where `segment`, the bytes from `offset` in the message `key`, stays until `reader` has passed `position`.
   * Undefined if there is no room.
   */
  place(
    key: number,
    offset: number,
    segment: NumericArray,
    reader: OutboxReader,
    position: number,
  ): number | undefined {
    const length = segment.byteLength;
    const slot =
      this.slots.findLast((slot) => slot.key === key && slot.offset === offset && slot.length === length) ??
      this.fill(key, offset, segment);
    slot?.references.set(reader, position);
    return slot?.start;
  }

  private fill(key: number, offset: number, segment: NumericArray): Slot | undefined {
    const { slots } = this;
    const index = slots.findIndex(isFree);
    if (index < 0) return undefined;
    const [slot] = slots.splice(index, 1);
    slots.push(slot);
    slot.key = key;
    slot.offset = offset;
    slot.length = segment.byteLength;
    this.memory.store(slot.start, segment, arrayTypeOf(segment) as number);
    return slot;
  }
}

function isFree({ references }: Slot): boolean {
  for (const [reader, position] of references) if (!reader.hasPassed(position)) return false;
  references.clear();
  return true;
}
