import { resolve } from 'node:path';
import { messageOf, ShoalError } from '@shoal/base';
import { STORE_LIMITS, type StateStore, StateTable, type StoreLimits } from '@shoal/base/store';
import { type DirectoryLock, lockDirectory } from './directory-lock.ts';
import { LogFile } from './log-file.ts';
import { LoggedStore, type StoreLog } from './logged-store.ts';
import { prepareDirectory } from './state-directory.ts';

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
    return new LoggedStore(table, lockedLog(path, lock, log));
  } catch (error) {
    await lock?.release();
    throw storeFailure('open', path, error);
  }
}

function storeFailure(verb: string, directory: string, cause: unknown): ShoalError {
  return new ShoalError('STORE_FAILED', `Cannot ${verb} the state in ${directory}: ${messageOf(cause)}`, { cause });
}

function lockedLog(directory: string, lock: DirectoryLock, file: LogFile): StoreLog {
  const failure = new AbortController();
  return {
    failed: failure.signal,
    slackBytes: SLACK_BYTES,
    size: () => file.size,
    append: (records) => lock.verify().then(() => file.append(records)),
    compact: (entries) => lock.verify().then(() => file.compact(entries)),
    fail: (cause) => failure.abort(storeFailure('write', directory, cause)),
    closedError: () => storeFailure('write', directory, new Error('the store is closed')),
    close: () =>
      file
        .close()
        .catch((cause) => Promise.reject(storeFailure('close', directory, cause)))
        .finally(lock.release),
  };
}
