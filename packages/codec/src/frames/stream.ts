// On a byte stream, a frame is: the magic number, the header's size (uint32), the number of segments (uint32), each
// segment's size (uint64), the header, and the segments. All big-endian.
import { CodecError, malformed } from '../codec-error.ts';
import { overLimit, withinStack } from '../limits.ts';
import { isBytes } from '../values/binary.ts';
import type { Settings } from '../values/settings.ts';
import { type Frame, MIN_SEGMENT_BYTES } from './format.ts';
import { readFrame } from './tape-reader.ts';

/** 0xc1 starts no MessagePack value and no UTF-8 text, so neither is mistaken for a frame. Then "SH" and a version. */
const MAGIC = 0xc1534801;
const PREFIX_BYTES = 12;

/** The pieces to write, in order. The header and the segments are passed on, not copied. */
export function frameToChunks({ header, segments }: Frame): Uint8Array[] {
  const prefix = new DataView(new ArrayBuffer(PREFIX_BYTES + 8 * segments.length));
  prefix.setUint32(0, MAGIC);
  prefix.setUint32(4, header.length);
  prefix.setUint32(8, segments.length);
  for (const [i, segment] of segments.entries()) prefix.setBigUint64(PREFIX_BYTES + 8 * i, BigInt(segment.length));
  return [new Uint8Array(prefix.buffer), header, ...segments];
}

/** Yields each buffer that it wants filled, and is resumed once that buffer is full. */
function* parseFrame(settings: Settings): Generator<Uint8Array, unknown> {
  const { limits } = settings;
  const prefix = new DataView((yield* receive(PREFIX_BYTES)).buffer);
  if (prefix.getUint32(0) !== MAGIC) throw malformed('the stream does not continue with a frame');
  const headerSize = prefix.getUint32(4);
  const count = prefix.getUint32(8);
  if (headerSize > limits.maxBytes) throw overLimit(limits, 'maxBytes');
  if (count * MIN_SEGMENT_BYTES > limits.maxSegmentBytes) throw overLimit(limits, 'maxSegmentBytes');

  const table = new DataView((yield* receive(8 * count)).buffer);
  const sizes = Array.from({ length: count }, (_, i) => Number(table.getBigUint64(8 * i)));
  if (sizes.some((size) => size < MIN_SEGMENT_BYTES)) throw malformed('a segment is too small to be one');
  if (sizes.reduce((sum, size) => sum + size, 0) > limits.maxSegmentBytes) throw overLimit(limits, 'maxSegmentBytes');

  const header = yield* receive(headerSize);
  const segments: Uint8Array[] = [];
  for (const size of sizes) segments.push(yield* receive(size));
  return withinStack((frame: Frame) => readFrame(frame, settings))({ header, segments });
}

function* receive(size: number): Generator<Uint8Array, Uint8Array> {
  let bytes: Uint8Array;
  try {
    // The system commits a large zeroed allocation page by page, so a size that is only claimed costs no memory.
    bytes = new Uint8Array(size);
  } catch (cause) {
    throw new CodecError('TOO_LARGE', `cannot allocate ${size} bytes`, { cause });
  }
  if (size > 0) yield bytes;
  return bytes;
}

/** Turns a byte stream of frames, cut anywhere, back into values. Each byte is copied once, into its final place. */
export class StreamDecoder<T = unknown> {
  private readonly settings: Settings;
  /** Undefined between frames. */
  private parser: Generator<Uint8Array, unknown> | undefined;
  private wanted: Uint8Array = new Uint8Array(0);
  private filled = 0;
  private failure: CodecError | undefined;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  /** Returns the values that this chunk completes. The caller may reuse the chunk at once. */
  push(chunk: Uint8Array): T[] {
    if (!isBytes(chunk)) throw new CodecError('BAD_ARGUMENT', `expected a Uint8Array, got ${typeof chunk}`);
    this.refuseAfterFailure();
    const values: T[] = [];
    try {
      for (let offset = 0; offset < chunk.length; ) {
        const piece = chunk.subarray(offset, offset + this.wanted.length - this.filled);
        this.wanted.set(piece, this.filled);
        this.filled += piece.length;
        offset += piece.length;
        if (this.filled === this.wanted.length) this.advance(values);
      }
    } catch (error) {
      if (error instanceof CodecError) this.failure = Object.assign(error, { decoded: values });
      throw error;
    }
    return values;
  }

  /** Call when the stream closes. Throws if it closed inside a frame. */
  end(): void {
    this.refuseAfterFailure();
    if (this.parser) throw new CodecError('TRUNCATED', 'the stream ends in the middle of a frame');
  }

  private advance(values: T[]): void {
    this.parser ??= parseFrame(this.settings);
    const step = this.parser.next();
    this.filled = 0;
    this.wanted = step.done ? new Uint8Array(0) : step.value;
    if (!step.done) return;
    this.parser = undefined;
    values.push(step.value as T);
  }

  /** After a fault nothing says where the next frame starts. */
  private refuseAfterFailure(): void {
    if (this.failure) throw new CodecError(this.failure.code, this.failure.message, { cause: this.failure });
  }
}
