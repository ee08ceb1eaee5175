// On a byte stream, a frame is: the magic number, the header's size (uint32), the number of segments (uint32), each
// segment's size (uint64), the header, and the segments. All big-endian.
import { CodecError, malformed } from '../codec-error.ts';
import { type Frame, MIN_SEGMENT_BYTES } from '../frames/format.ts';
import { readFrame } from '../frames/tape-reader.ts';
import { overLimit } from '../limits.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { type ByteSource, decodeSource } from './sources.ts';
import { StreamDecoder } from './stream-decoder.ts';

/** 0xc1 starts no MessagePack value and no UTF-8 text, so neither is mistaken for a frame. Then "SH" and a version. */
const MAGIC = 0xc1534801;
const PREFIX_BYTES = 12;

/** A larger allocation soon makes V8 collect its whole heap, so it waits until the first bytes bear the claim out. */
const TRUSTED_BYTES = 2 ** 20;
const FIRST_BYTES = 2 ** 16;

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
  return readFrame({ header, segments }, settings);
}

function* receive(size: number): Generator<Uint8Array, Uint8Array> {
  const first = new Uint8Array(size > TRUSTED_BYTES ? FIRST_BYTES : size);
  if (size > 0) yield first;
  if (first.length === size) return first;
  const bytes = allocate(size);
  bytes.set(first);
  yield bytes.subarray(first.length);
  return bytes;
}

function allocate(size: number): Uint8Array {
  try {
    // The system commits a large zeroed allocation page by page, as the bytes arrive.
    return new Uint8Array(size);
  } catch (cause) {
    throw new CodecError('TOO_LARGE', `cannot allocate ${size} bytes`, { cause });
  }
}

/** Each byte is copied once, into its final place, but for the start of a large part. */
export class FrameStreamDecoder<T> extends StreamDecoder<T> {
  private readonly settings: Settings;
  /** Undefined between frames. */
  private parser: Generator<Uint8Array, unknown> | undefined;
  private wanted: Uint8Array = new Uint8Array(0);
  private filled = 0;

  constructor(settings: Settings) {
    super();
    this.settings = settings;
  }

  protected consume(chunk: Uint8Array, values: T[]): void {
    for (let offset = 0; offset < chunk.length; ) {
      const piece = chunk.subarray(offset, offset + this.wanted.length - this.filled);
      this.wanted.set(piece, this.filled);
      this.filled += piece.length;
      offset += piece.length;
      if (this.filled === this.wanted.length) this.advance(values);
    }
  }

  protected unfinished(): string | undefined {
    return this.parser && 'a frame';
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
}

/** Reads what `frameToChunks` wrote, from chunks that you push. */
export function createStreamDecoder(): StreamDecoder {
  return new FrameStreamDecoder(DEFAULT_SETTINGS);
}

/** The values of the frames that `frameToChunks` wrote. */
export function decodeFrames(source: ByteSource): AsyncGenerator<unknown, void> {
  return decodeSource(source, createStreamDecoder());
}
