// A frame's header is the MessagePack array [version, shapes, texts, tape]. The tape lists the values depth first, one
// opcode each. Keys are stated once for each shape, and strings lie end to end in a few texts, because one long string
// converts far faster than many short ones. Operands are little-endian.

export interface Frame {
  header: Uint8Array;
  segments: Uint8Array[];
}

export const FRAME_VERSION = 1;

/** Binary values of this size or more become segments. Below it, a copy costs less than a segment's bookkeeping. */
export const MIN_SEGMENT_BYTES = 4096;

/** In UTF-16 units. A decoded string may keep its whole text alive, so texts stay short. */
export const TEXT_UNITS = 16384;

/** An object with more keys, or longer ones, is a dictionary: its keys are data and unlikely to come again. */
export const MAX_SHAPE_KEYS = 128;
export const MAX_SHAPE_KEY_UNITS = 256;
/** Objects of further shapes are written as dictionaries too, which bounds what a header can make a reader hold. */
export const MAX_FRAME_SHAPES = 8192;

// Three ranges of 64 opcodes carry their operand in the low six bits.
export const INLINE_OPERANDS = 0x40;
export const SMALL_INTEGER = 0x00;
export const SHORT_STRING = 0x40;
export const SHORT_ARRAY = 0x80;

export const NULL = 0xc0;
export const UNDEFINED = 0xc1;
export const FALSE = 0xc2;
export const TRUE = 0xc3;
export const INT32 = 0xc4;
export const FLOAT64 = 0xc5;
/** uint32 length. */
export const STRING = 0xc6;
/** uint32 length, then the elements. */
export const ARRAY = 0xc7;
/** uint32 length, then that many bare float64s. */
export const FLOAT64_LIST = 0xc8;
/** uint32 length, then that many bare int32s. */
export const INT32_LIST = 0xc9;
/** uint32 index of a shape, then a value for each of its keys. */
export const OBJECT = 0xca;
/** uint32 count, then a key and a value for each property. */
export const DICTIONARY = 0xcb;
/** uint32 count, uint8 tag, then the parts. */
export const TAGGED = 0xcc;
/** uint32 size, uint8 binary type, then the bytes. */
export const BINARY = 0xcd;
/** float64 size, uint8 binary type. The bytes are the next segment. */
export const SEGMENT = 0xce;
/** float64 milliseconds. */
export const DATE = 0xcf;
