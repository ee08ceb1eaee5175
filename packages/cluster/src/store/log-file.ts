import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Change, changeBytes, syncDirectory, unlessMissing } from '@shoal/base/store';
import { encodeHeader, encodeRecord, HEADER_BYTES } from './log-format.ts';
import { replayLog } from './log-replay.ts';
import { FILE_MODE, NEXT_FILE, STATE_FILE } from './state-directory.ts';

/** Small pieces are gathered until they fill this, to save system calls. */
const RUN_BYTES = 2 ** 20;

/** The state file. The caller holds the directory's lock, makes one call at a time, and stops at the first failure. */
export class LogFile {
  private constructor(
    private readonly directory: string,
    private file: FileHandle,
    public size: number,
  ) {}

  /** Replays the file into `apply`, or creates it. A file that is refused is left as it was. */
  static async open(directory: string, apply: (changes: Change[]) => void): Promise<LogFile> {
    const file = await unlessMissing(open(join(directory, STATE_FILE), 'r+'));
    if (!file) return new LogFile(directory, ...(await replaceFile(directory, [])));
    try {
      const size = await replayLog(file, apply);
      await file.chmod(FILE_MODE);
      await file.truncate(size);
      // The last writer may have died before it synced what has just been read.
      await commit(file, size);
      await rm(join(directory, NEXT_FILE), { force: true });
      await syncDirectory(directory);
      return new LogFile(directory, file, size);
    } catch (error) {
      await file.close();
      throw error;
    }
  }

  async append(records: readonly Buffer[]): Promise<void> {
    for (const run of runsOf(records, (record) => record.length)) {
      this.size += await writeAt(this.file, this.size, run.length === 1 ? run[0] : Buffer.concat(run));
    }
    await commit(this.file, this.size);
  }

  /** Swaps the file for one that holds only `entries`. */
  async compact(entries: readonly Change[]): Promise<void> {
    const old = this.file;
    [this.file, this.size] = await replaceFile(this.directory, entries);
    await old.close();
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

/** The header follows the sync, so it never claims bytes that a power cut could lose. The next sync carries it. */
async function commit(file: FileHandle, size: number): Promise<void> {
  await file.datasync();
  await writeAt(file, 0, encodeHeader(size));
}

async function replaceFile(directory: string, entries: readonly Change[]): Promise<[file: FileHandle, size: number]> {
  const path = join(directory, NEXT_FILE);
  const file = await open(path, 'w', FILE_MODE);
  try {
    let size = HEADER_BYTES;
    for (const run of runsOf(entries, ([key, value]) => changeBytes(key, value))) {
      size += await writeAt(file, size, encodeRecord(run));
    }
    await writeAt(file, 0, encodeHeader(size));
    await file.sync();
    await rename(path, join(directory, STATE_FILE));
    await syncDirectory(directory);
    return [file, size];
  } catch (error) {
    await Promise.allSettled([file.close(), rm(path, { force: true })]);
    throw error;
  }
}

/** A disk that fills up takes part of a write, and reports the error only on the next. */
async function writeAt(file: FileHandle, position: number, bytes: Buffer): Promise<number> {
  for (let written = 0; written < bytes.length; ) {
    written += (await file.write(bytes, written, bytes.length - written, position + written)).bytesWritten;
  }
  return bytes.length;
}

/** An item larger than a run is alone in its own. */
function* runsOf<T>(items: readonly T[], bytesOf: (item: T) => number): Generator<T[]> {
  let run: T[] = [];
  let total = 0;
  for (const item of items) {
    const bytes = bytesOf(item);
    if (run.length > 0 && total + bytes > RUN_BYTES) {
      yield run;
      run = [];
      total = 0;
    }
    run.push(item);
    total += bytes;
  }
  if (run.length > 0) yield run;
}
