import { type FileHandle, open } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { checkUnchanged, type FileSplit, unreadable } from './file-split.ts';

/** Small enough that a chunk's text and records die in the young generation. */
export const CHUNK_BYTES = 64 * 1024;
const READ_BYTES = 4 * CHUNK_BYTES;

/** The bytes of a split, inflated if need be. Fails if the file has changed, before the first chunk or after the last. */
export async function* byteChunks(split: FileSplit): AsyncGenerator<Buffer> {
  let file: FileHandle | undefined;
  try {
    file = await open(split.path);
    checkUnchanged(split, await file.stat());
    const chunks = readRange(file, split);
    // A failure on either side destroys the inflater, and so reaches whoever iterates it.
    yield* split.gzip ? pipeline(Readable.from(chunks), createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : chunks;
    checkUnchanged(split, await file.stat());
  } catch (error) {
    throw unreadable(split.path, error);
  } finally {
    await file?.close();
  }
}

async function* readRange(file: FileHandle, { start, end }: FileSplit): AsyncGenerator<Buffer> {
  // Reads start small, since finding a boundary takes only a line.
  for (let position = start, size = 4096; position < end; size = Math.min(size * 4, READ_BYTES)) {
    const length = Math.min(size, end - position);
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    if (bytesRead === 0) return;
    position += bytesRead;
    for (let at = 0; at < bytesRead; at += CHUNK_BYTES) {
      yield buffer.subarray(at, Math.min(at + CHUNK_BYTES, bytesRead));
    }
  }
}
