import { resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, ShoalError } from '@shoal/base';
import type { Change, StateStore } from '@shoal/driver';
import { STORE_LIMITS, StateTable, type StoreLimits } from '@shoal/driver';
import { type DirectoryLock, lockDirectory } from './directory-lock.ts';
import { LogFile } from './log-file.ts';
import { encodeRecord } from './log-format.ts';
import { prepareDirectory } from './state-directory.ts';

/** The file is compacted when it would pass twice the live data by this much. */
export const SLACK_BYTES = 2 ** 20;

/** Opens the store in `directory`, which is created if need be, and holds it until `close` or the process's end. */
export async function openFileStore(directory: string, limits: StoreLimits = STORE_LIMITS): Promise<StateStore> {
  if (typeof directory !== 'string' || directory === '') {
    throw new ShoalError('INVALID_ARGUMENT', 'The state directory must be a path that is not empty');
  }
  const path = resolve(directory);
  let lock: DirectoryLock | undefined;
  try {
    await prepareDirectory(path);
    lock = await lockDirectory(path);
    const table = new StateTable(limits);
    const log = await LogFile.open(path, (changes) => table.apply(changes));
    return new FileStore(path, lock, log, table);
  } catch (error) {
    await lock?.release();
    throw storeFailure('open', path, error);
  }
}

function storeFailure(verb: string, directory: string, cause: unknown): ShoalError {
  return new ShoalError('STORE_FAILED', `Cannot ${verb} the state in ${directory}: ${messageOf(cause)}`, { cause });
}

class FileStore implements StateStore {
  readonly #directory: string;
  readonly #lock: DirectoryLock;
  readonly #log: LogFile;
  readonly #table: StateTable;
  /** Records that will share the next sync. */
  #batch: Buffer[] = [];
  /** Settles with the newest batch. Each batch is chained to the one before, so one failure fails them all. */
  #durable: Promise<void> = Promise.resolve();
  #backlogBytes = 0;
  #failure: ShoalError | undefined;
  #closed: Promise<void> | undefined;

  constructor(directory: string, lock: DirectoryLock, log: LogFile, table: StateTable) {
    this.#directory = directory;
    this.#lock = lock;
    this.#log = log;
    this.#table = table;
  }

  get(key: string): Uint8Array | undefined {
    if (this.#failure) throw this.#failure;
    return this.#table.get(key);
  }

  entries(prefix: string): [string, Uint8Array][] {
    if (this.#failure) throw this.#failure;
    return this.#table.entries(prefix).sort(([a], [b]) => (a < b ? -1 : 1));
  }

  async write(changes: Iterable<Change>): Promise<void> {
    if (this.#failure) throw this.#failure;
    if (this.#closed) throw storeFailure('write', this.#directory, new Error('the store is closed'));
    const checked = this.#table.check(changes, this.#backlogBytes);
    if (checked.length === 0) return this.#durable;

    const record = encodeRecord(checked);
    try {
      this.#table.apply(checked);
    } catch (error) {
      // Memory ran out with only some of the changes applied.
      throw this.#fail(error);
    }
    this.#backlogBytes += record.length;
    if (this.#batch.push(record) === 1) this.#durable = this.#durable.then(() => this.#saveBatch());
    return this.#durable;
  }

  close(): Promise<void> {
    this.#closed ??= this.#shutDown();
    return this.#closed;
  }

  async #saveBatch(): Promise<void> {
    // Callers woken by the last sync get to join this one.
    await nextTurn();
    if (this.#failure) throw this.#failure;
    const records = this.#batch;
    const bytes = this.#backlogBytes;
    this.#batch = [];
    try {
      // Taken before any await, while the table holds exactly the file and this batch.
      const snapshot = this.#log.size + bytes > 2 * this.#table.bytes + SLACK_BYTES && this.#table.entries('');
      await this.#lock.verify();
      await (snapshot ? this.#log.compact(snapshot) : this.#log.append(records));
      this.#backlogBytes -= bytes;
    } catch (error) {
      throw this.#fail(error);
    }
  }

  /** A failed sync is never tried again: the kernel may have dropped the pages, and would then report success. */
  #fail(cause: unknown): ShoalError {
    this.#failure ??= storeFailure('write', this.#directory, cause);
    return this.#failure;
  }

  async #shutDown(): Promise<void> {
    await Promise.allSettled([this.#durable]);
    try {
      await this.#log.close();
    } catch (error) {
      throw storeFailure('close', this.#directory, error);
    } finally {
      await this.#lock.release();
    }
  }
}
