// Messages laid end to end carry no sizes. A scan of their tokens finds where each ends, and resumes where it stopped,
// so the work is linear however the stream is cut.
import { neverUsed } from '../codec-error.ts';
import { overLimit } from '../limits.ts';
import { readMessage } from '../messagepack/reader.ts';
import { headSize, isArray, isMap, memberCount, payloadSize } from '../messagepack/tokens.ts';
import { allocateMemory, type Memory } from '../values/memory.ts';
import { DEFAULT_SETTINGS, type Settings } from '../values/settings.ts';
import { type ByteSource, decodeSource } from './sources.ts';
import { StreamDecoder } from './stream-decoder.ts';

/** A chunk is taken in pieces of this size, so that the buffer holds little more than one message. */
const PIECE_BYTES = 2 ** 16;
const KEPT_BYTES = 2 ** 20;

export class MessageStreamDecoder<T> extends StreamDecoder<T> {
  private readonly settings: Settings;
  /** Holds the unfinished message from its start. */
  private buffer: Memory = allocateMemory(0);
  private filled = 0;
  /** Where the next token starts, which is past `filled` while a payload arrives. */
  private scanned = 0;
  /** The tokens that the message still lacks. */
  private missing = 1;
  private members = 0;

  constructor(settings: Settings) {
    super();
    this.settings = settings;
  }

  protected consume(chunk: Uint8Array, values: T[]): void {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
      const piece = chunk.subarray(at, at + PIECE_BYTES);
      const needed = this.filled + piece.length;
      if (needed > this.buffer.bytes.length) this.resize(2 * needed);
      this.buffer.bytes.set(piece, this.filled);
      this.filled = needed;
      let start = 0;
      for (; this.scan(start); start = this.scanned) {
        values.push(readMessage(this.buffer.bytes.subarray(start, this.scanned), this.settings) as T);
        this.missing = 1;
        this.members = 0;
      }
      if (start > 0) this.discard(start);
    }
  }

  protected unfinished(): string | undefined {
    return this.filled > 0 ? 'a message' : undefined;
  }

  /** Whether the message at `start` has all arrived. One that claims too much is refused before it has. */
  private scan(start: number): boolean {
    const { bytes, view } = this.buffer;
    const { limits } = this.settings;
    while (this.missing > 0 && this.scanned < this.filled) {
      const at = this.scanned;
      const format = bytes[at];
      if (format === 0xc1) throw neverUsed(at - start);
      const body = at + headSize(format);
      if (body > this.filled) break;
      this.scanned = body + payloadSize(view, at, format);
      this.missing--;
      if (isArray(format) || isMap(format)) {
        const count = memberCount(view, at, format);
        this.missing += isMap(format) ? 2 * count : count;
        this.members += count;
        if (this.members > limits.maxValues) throw overLimit(limits, 'maxValues');
      }
      if (this.scanned - start + this.missing > limits.maxBytes) throw overLimit(limits, 'maxBytes');
    }
    return this.missing === 0 && this.scanned <= this.filled;
  }

  private discard(size: number): void {
    this.buffer.bytes.copyWithin(0, size, this.filled);
    this.filled -= size;
    this.scanned -= size;
    if (this.buffer.bytes.length > KEPT_BYTES) this.resize(this.filled);
  }

  private resize(size: number): void {
    const resized = allocateMemory(size);
    resized.bytes.set(this.buffer.before(this.filled));
    this.buffer = resized;
  }
}

/** Reads MessagePack messages laid end to end, from chunks that you push. */
export function createMessageDecoder(): StreamDecoder {
  return new MessageStreamDecoder(DEFAULT_SETTINGS);
}

/** The values of MessagePack messages laid end to end. */
export function decodeMessages(source: ByteSource): AsyncGenerator<unknown, void> {
  return decodeSource(source, createMessageDecoder());
}
