import { existsSync, statSync } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { createGunzip, type Gunzip } from 'node:zlib';
import { BUNDLE_LAYOUT, bundledFile } from '@shoal/task';
import { checkUnchanged, type FileSplit, unreadable } from './file-split.ts';

/** Small enough that a chunk's text and records are freed by a minor garbage collection. */
const CHUNK_BYTES = 64 * 1024;
const READ_BYTES = 4 * CHUNK_BYTES;

/** The bytes of a split, inflated if need be. Fails if the file has changed, before the first chunk or after the last. */
export async function* byteChunks(given: FileSplit): AsyncGenerator<Buffer> {
  const split = onThisHost(given);
  let file: FileHandle | undefined;
  try {
    file = await open(split.path);
    checkUnchanged(split, await file.stat());
    yield* split.gzip ? inflate(file, split) : readRange(file, split);
    checkUnchanged(split, await file.stat());
  } catch (error) {
    throw unreadable(split.path, error);
  } finally {
    await file?.close();
  }
}

/** A host that lacks the file may have it in the job's bundle, which does not keep its time. */
function onThisHost(split: FileSplit): FileSplit {
  const path = bundledFile(split.path, process.env[BUNDLE_LAYOUT.variable]);
  return path && !existsSync(split.path) ? { ...split, path, modifiedMs: statSync(path).mtimeMs } : split;
}

/** Node's inflater takes a zero byte after a gzip member for the end of the file, though more members may follow. */
async function* inflate(file: FileHandle, split: FileSplit): AsyncGenerator<Buffer> {
  for (let start = split.start; start < split.end; ) {
    const source = Readable.from(readRange(file, { ...split, start }));
    const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
    feed(gunzip, source).catch((error) => gunzip.destroy(error));
    try {
      yield* gunzip;
    } finally {
      source.destroy();
    }
    start = await afterPadding(file, { ...split, start: start + gunzip.bytesWritten });
  }
}

/** Writes nothing once the inflater has left input unread, so that `bytesWritten` is where it stopped. */
async function feed(gunzip: Gunzip, source: Readable): Promise<void> {
  let written = 0;
  for await (const chunk of source) {
    await new Promise((resolve) => gunzip.write(chunk, resolve));
    written += chunk.length;
    if (gunzip.bytesWritten < written) break;
  }
  gunzip.end();
}

async function afterPadding(file: FileHandle, range: FileSplit): Promise<number> {
  let offset = range.start;
  for await (const chunk of readRange(file, range)) {
    const at = chunk.findIndex((byte) => byte !== 0);
    if (at >= 0) return offset + at;
    offset += chunk.length;
  }
  return range.end;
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
