import type { FileHandle } from 'node:fs/promises';
import type { Change } from '@shoal/base/store';
import { damaged, decodeHeader, decodeRecord, HEADER_BYTES, RECORD_PREFIX_BYTES, recordBytes } from './log-format.ts';

const READ_AHEAD_BYTES = 2 ** 20;
/** More than any record, and the most that Node reads in one call. */
const MAX_READ_BYTES = 2 ** 31 - 1;

/** Reads a file from front to back in large pieces. */
class Window {
  private start = 0;
  private bytes = Buffer.alloc(0);

  constructor(
    private readonly file: FileHandle,
    private readonly size: number,
  ) {}

  /** Returns `undefined` if the file does not hold that many bytes. */
  async read(position: number, length: number): Promise<Buffer | undefined> {
    if (position + length > this.size || length > MAX_READ_BYTES) return undefined;
    if (position + length > this.start + this.bytes.length) {
      this.start = position;
      this.bytes = Buffer.allocUnsafe(Math.min(Math.max(length, READ_AHEAD_BYTES), this.size - position));
      for (let filled = 0; filled < this.bytes.length; ) {
        const { bytesRead } = await this.file.read(this.bytes, filled, undefined, position + filled);
        if (bytesRead === 0) throw new Error('its file shrank while it was being read');
        filled += bytesRead;
      }
    }
    return this.bytes.subarray(position - this.start, position - this.start + length);
  }
}

/**
 * Passes each whole record to `apply`, and returns where the last one ends. Past the committed length, a bad record
 * is a write that was interrupted and never acknowledged. Before it, a bad or missing record is damage.
 */
export async function replayLog(file: FileHandle, apply: (changes: Change[]) => void): Promise<number> {
  const { size } = await file.stat();
  const window = new Window(file, size);
  const committed = decodeHeader((await window.read(0, HEADER_BYTES)) ?? Buffer.alloc(0));
  if (size < committed) throw damaged(`cut from ${committed} bytes to ${size}`);

  for (let position = HEADER_BYTES; ; ) {
    const prefix = await window.read(position, RECORD_PREFIX_BYTES);
    const record = prefix && (await window.read(position, recordBytes(prefix)));
    const changes = record && decodeRecord(record);
    if (!changes) {
      if (position < committed) throw damaged(`bad record at byte ${position}`);
      return position;
    }
    apply(changes);
    position += record.length;
  }
}
