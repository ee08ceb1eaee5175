/** Every native call of Shoal's. They go through koffi, which is optional, and are made only on Linux. */
import { createRequire } from 'node:module';
import { isLinux } from '@shoal/base';

export interface Libc {
  memfdCreate(name: string, flags: number): number;
  mmap(address: number, bytes: number, protection: number, flags: number, fd: number, offset: number): number;
  munmap(address: number, bytes: number): number;
  view(address: number, bytes: number): ArrayBuffer;
  getCpu(): number;
  /** Thread 0 is the caller. */
  getAffinity(thread: number, bytes: number, mask: Uint8Array): number;
  setAffinity(thread: number, bytes: number, mask: Uint8Array): number;
  /** Zero stands for the caller in both. */
  setProcessGroup(pid: number, group: number): number;
  ioctl(fd: number, request: number): number;
}

/** Null where there is none. */
let loaded: Libc | null | undefined;

export function loadLibc(): Libc | undefined {
  if (loaded === undefined) loaded = isLinux() ? bind() : null;
  return loaded ?? undefined;
}

function bind(): Libc | null {
  try {
    const koffi: typeof import('koffi') = createRequire(import.meta.url)('koffi');
    const library = koffi.load(null);
    return {
      memfdCreate: library.func('int memfd_create(const char *, unsigned int)'),
      mmap: library.func('intptr_t mmap(intptr_t, size_t, int, int, int, long)'),
      munmap: library.func('int munmap(intptr_t, size_t)'),
      view: (address, bytes) => koffi.view(BigInt(address), bytes),
      getCpu: library.func('int sched_getcpu()'),
      getAffinity: library.func('int sched_getaffinity(int, size_t, void *)'),
      setAffinity: library.func('int sched_setaffinity(int, size_t, void *)'),
      setProcessGroup: library.func('int setpgid(int, int)'),
      ioctl: library.func('int ioctl(int, unsigned long)'),
    };
  } catch {
    return null;
  }
}
