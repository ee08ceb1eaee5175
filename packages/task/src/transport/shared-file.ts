/** A file in memory that two processes of a Linux host share. It has no name, so nothing is left if one is killed. */
import { randomBytes } from 'node:crypto';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';

export const MEMORY_DIRECTORY = '/dev/shm';
/** Linux's flag for a file without a name, which Node has no constant for. */
const O_TMPFILE = 0o20000000 | constants.O_DIRECTORY;
const CHECK_BYTES = 16;

export interface FileOffer {
  readonly path: string;
  /** What the file holds after its `size` bytes. A process in another container could find some other file at `path`. */
  readonly check: Uint8Array;
}

/** Undefined where there is no such file to be had. Its pages take memory only once they are written. */
export function createSharedFile(directory: string, size: number): { fd: number; offer: FileOffer } | undefined {
  if (process.platform !== 'linux') return undefined;
  let fd: number | undefined;
  try {
    fd = openSync(directory, O_TMPFILE | constants.O_RDWR, 0o600);
    const check = randomBytes(CHECK_BYTES);
    writeSync(fd, check, 0, CHECK_BYTES, size);
    return { fd, offer: { path: `/proc/${process.pid}/fd/${fd}`, check } };
  } catch {
    if (fd !== undefined) closeSync(fd);
    return undefined;
  }
}

/** Undefined if this process cannot see the file. */
export function openSharedFile({ path, check }: FileOffer, size: number, access: number): number | undefined {
  if (!/^\/proc\/\d+\/fd\/\d+$/.test(path)) return undefined;
  let fd: number | undefined;
  try {
    fd = openSync(path, access | constants.O_NONBLOCK);
    const found = Buffer.alloc(CHECK_BYTES);
    readSync(fd, found, 0, CHECK_BYTES, size);
    if (found.equals(check)) return fd;
  } catch {
    // The socket carries everything instead.
  }
  if (fd !== undefined) closeSync(fd);
  return undefined;
}
