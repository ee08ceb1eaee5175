// A frame's header is the MessagePack array [version, shapes, texts, tape]. The tape lists the values depth first, one
// opcode each. Keys are stated once for each shape, and strings lie end to end in a few texts, because one long string
// converts far faster than many short ones. Operands are little-endian.

/** A value whose large binary parts are kept out of its encoding, so that they need no copy. */
export interface Frame {
  /** All of the value but its segments. */
  header: Uint8Array;
  /** Its binary values of `MIN_SEGMENT_BYTES` or more, as they lie in memory. */
  segments: Uint8Array[];
}

/** Gives exactly `length` bytes, which need not be cleared. */
export type Allocate = (length: number) => Uint8Array;

/** For `encodeFrame`. */
export interface FrameOptions {
  /** Gives the memory for the header, for callers that reuse theirs. */
  allocate?: Allocate;
}

export const FRAME_VERSION = 1;

/** Binary values of this size or more become segments. Below it, a copy costs less than a segment's bookkeeping. */
export const MIN_SEGMENT_BYTES = 4096;

/** In UTF-16 units. A decoded string may keep its whole text alive, so texts stay short. */
export const TEXT_UNITS = 16384;

/** Objects of further shapes are written as dictionaries, which bounds what a header can make a reader hold. */
export const MAX_FRAME_SHAPES = 8192;

/** The first three opcodes each start a range of this many, which carry their operand in the low six bits. */
export const INLINE_OPERANDS = 0x40;

/** An enum, because the bundler writes its members as literals, which makes a switch a jump table. */
export enum Op {
  SMALL_INTEGER = 0x00,
  SHORT_STRING = 0x40,
  SHORT_ARRAY = 0x80,

  NULL = 0xc0,
  UNDEFINED = 0xc1,
  FALSE = 0xc2,
  TRUE = 0xc3,
  INT32 = 0xc4,
  FLOAT64 = 0xc5,
  /** uint32 length. */
  STRING = 0xc6,
  /** uint32 length, then the elements. */
  ARRAY = 0xc7,
  /** uint32 length, then that many bare float64s. */
  FLOAT64_LIST = 0xc8,
  /** uint32 length, then that many bare int32s. */
  INT32_LIST = 0xc9,
  /** uint32 index of a shape, then a value for each of its keys. */
  OBJECT = 0xca,
  /** uint32 count, then a key and a value for each property. */
  DICTIONARY = 0xcb,
  /** uint32 count, uint8 tag, then the parts. */
  TAGGED = 0xcc,
  /** uint32 size, uint8 binary type, then the bytes. */
  BINARY = 0xcd,
  /** float64 size, uint8 binary type. The bytes are the next segment. */
  SEGMENT = 0xce,
  /** float64 milliseconds. */
  DATE = 0xcf,
}
