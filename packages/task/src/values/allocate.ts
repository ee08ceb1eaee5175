import { copyBytes } from './copy-bytes.ts';
import { Scavenger } from './scavenger.ts';

let scavenger: Scavenger | undefined;

/** Only for a process or thread of Shoal's own. A program that runs tasks inline keeps its collector as it is. */
export function scavengeResults(): void {
  scavenger = new Scavenger();
}

/** Memory for Shoal's own use: not cleared, and possibly part of a pool. */
export function allocate(length: number): Uint8Array {
  return Buffer.allocUnsafe(length);
}

/** Memory that becomes a user's value, and so has its buffer to itself. The caller fills all of it. */
export function allocateOwn(length: number): Uint8Array {
  scavenger?.beforeAllocating(length);
  return Buffer.allocUnsafeSlow(length);
}

export function copyOf(bytes: Uint8Array, allocator: (length: number) => Uint8Array): Uint8Array {
  const copy = allocator(bytes.length);
  copyBytes(copy, 0, bytes);
  return copy;
}
