/**
 * Memory that two processes of a Linux host share: a file from memfd_create, mapped through koffi. It has no name and is
 * on no file system, so nothing is left if a process is killed, and a full /dev/shm does not matter.
 */

import { randomBytes } from 'node:crypto';
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs';
import { type Libc, loadLibc } from './libc.ts';

const PROT_READ_WRITE = 3;
const MAP_SHARED = 0x01;
const MAP_PRIVATE_FIXED_ANONYMOUS = 0x32;
const MAP_FAILED = -1;
const MFD_CLOEXEC = 1;
const CHECK_BYTES = 16;

export interface MemoryOffer {
  readonly path: string;
  readonly bytes: number;
  /** What the file holds after those bytes. A process in another container could find some other file at `path`. */
  readonly check: Uint8Array;
}

export interface Mapping {
  readonly buffer: ArrayBuffer;
  /** Gives the memory back. The buffer stays safe to touch, and reads as zeros. */
  release(): void;
}

const addresses = new FinalizationRegistry<[number, number]>(([address, bytes]) => loadLibc()?.munmap(address, bytes));

function map({ mmap, view }: Libc, fd: number, bytes: number): Mapping | undefined {
  const address = mmap(0, bytes, PROT_READ_WRITE, MAP_SHARED, fd, 0);
  if (address === MAP_FAILED) return undefined;
  const buffer = view(address, bytes);
  addresses.register(buffer, [address, bytes]);
  return { buffer, release: () => void mmap(address, bytes, PROT_READ_WRITE, MAP_PRIVATE_FIXED_ANONYMOUS, -1, 0) };
}

/** The offer holds until `withdraw`. Undefined where there is no such memory to be had. */
export function createMapping(bytes: number): { mapping: Mapping; offer: MemoryOffer; withdraw(): void } | undefined {
  const libc = loadLibc();
  const fd = libc?.memfdCreate('shoal', MFD_CLOEXEC) ?? -1;
  if (!libc || fd < 0) return undefined;
  const check = randomBytes(CHECK_BYTES);
  let mapping: Mapping | undefined;
  try {
    writeSync(fd, check, 0, CHECK_BYTES, bytes);
    mapping = map(libc, fd, bytes);
  } catch {
    // A limit on the size of files applies to this one too.
  }
  if (!mapping) closeSync(fd);
  return (
    mapping && {
      mapping,
      offer: { path: `/proc/${process.pid}/fd/${fd}`, bytes, check },
      withdraw: () => closeSync(fd),
    }
  );
}

/** Undefined if this process may not see the file, or cannot map it. */
export function openMapping({ path, bytes, check }: MemoryOffer): Mapping | undefined {
  const libc = loadLibc();
  if (!libc || !/^\/proc\/\d+\/fd\/\d+$/.test(path)) return undefined;
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
    const found = Buffer.alloc(CHECK_BYTES);
    readSync(fd, found, 0, CHECK_BYTES, bytes);
    return found.equals(check) ? map(libc, fd, bytes) : undefined;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
