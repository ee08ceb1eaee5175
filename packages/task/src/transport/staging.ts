/**
 * Between processes of one host, large segments go through a file in memory and the socket only announces them:
 * one copy in and one copy straight into place.
 */
import { closeSync, constants, readSync, writeSync } from 'node:fs';
import { Fifo } from '@shoal/base';
import { badFrame } from './frame-format.ts';
import type { DeferredBytes } from './pipe.ts';
import { createSharedFile, type FileOffer, openSharedFile } from './shared-file.ts';

export const SLOT_BYTES = 256 * 1024;
export const SLOT_COUNT = 16;
/** Each file can grow to 4 MiB. Further peers get their segments through the socket. */
const MAX_FILES = 16;
const FILE_BYTES = SLOT_COUNT * SLOT_BYTES;

export class StagingWriter {
  private static openFiles = 0;
  /** For each slot in use, oldest first, the number of the frame that announced it. */
  private readonly inUse = new Fifo<number>();
  private nextSlot = 0;

  private constructor(
    private readonly fd: number,
    readonly offer: FileOffer,
  ) {}

  /** Undefined where there is no such file to be had. */
  static open(directory: string): StagingWriter | undefined {
    const file = StagingWriter.openFiles < MAX_FILES ? createSharedFile(directory, FILE_BYTES) : undefined;
    if (!file) return undefined;
    StagingWriter.openFiles++;
    return new StagingWriter(file.fd, file.offer);
  }

  get full(): boolean {
    return this.inUse.length === SLOT_COUNT;
  }

  /** Returns the slot, or undefined if the file system has no room. */
  put(bytes: Uint8Array, frameNumber: number): number | undefined {
    // Starting over when all is read keeps using the slots that are in cache.
    const slot = this.inUse.length === 0 ? 0 : this.nextSlot;
    try {
      if (writeSync(this.fd, bytes, 0, bytes.length, slot * SLOT_BYTES) < bytes.length) return undefined;
    } catch {
      return undefined;
    }
    this.nextSlot = (slot + 1) % SLOT_COUNT;
    this.inUse.push(frameNumber);
    return slot;
  }

  release(framesRead: number): void {
    while (this.inUse.length > 0 && (this.inUse.first as number) <= framesRead) this.inUse.shift();
  }

  close(): void {
    StagingWriter.openFiles--;
    closeSync(this.fd);
  }
}

export class StagingReader implements DeferredBytes {
  length = 0;
  private position = 0;

  private constructor(private readonly fd: number) {}

  /** Undefined if this process cannot see the writer's file. */
  static open(offer: FileOffer): StagingReader | undefined {
    const fd = openSharedFile(offer, FILE_BYTES, constants.O_RDONLY);
    return fd === undefined ? undefined : new StagingReader(fd);
  }

  select(slot: number, length: number): this {
    if (slot >= SLOT_COUNT || length > SLOT_BYTES) throw badFrame('it names no staging slot');
    this.position = slot * SLOT_BYTES;
    this.length = length;
    return this;
  }

  readInto(target: Uint8Array): void {
    if (readSync(this.fd, target, 0, this.length, this.position) < this.length) throw badFrame('its slot is cut short');
  }

  close(): void {
    closeSync(this.fd);
  }
}
