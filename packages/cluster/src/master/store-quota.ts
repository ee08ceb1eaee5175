/**
 * Shares the master's store, and its disk, between jobs.
 *
 * A sixteenth of each limit is kept for the master's own records. Of the rest, a job may hold no more than it leaves
 * free. So one job gets at most half, and however many large jobs there are, a small one still finds room.
 */
import { statfsSync } from 'node:fs';
import { ShoalError } from '@shoal/base';
import { type Change, changeBytes, type StateStore, type StoreLimits } from '@shoal/base/store';

const MASTER_SHARE = 1 / 16;
/** A sixteenth of a large disk would be far more than the master needs. */
const MAX_DISK_RESERVE = 64 * 2 ** 20;
/** The start of the keys that `livePrefix` gives a job. */
const JOB_KEY = /^live\/[^/]+\//;

interface Usage {
  bytes: number;
  keys: number;
  /** Bytes of writes that are not durable yet. */
  backlog: number;
}

const NOTHING: Readonly<Usage> = { bytes: 0, keys: 0, backlog: 0 };

export interface StorePlace {
  readonly limits: StoreLimits;
  /** The master's folder, which has its logs and bundles. */
  readonly folder: string;
  /** Whether the store is in that folder too. */
  readonly onDisk: boolean;
}

export class StoreQuota {
  private readonly total = { ...NOTHING };
  private readonly byJob = new Map<string, Usage>();

  /** What the store holds already is only counted, whatever its size. */
  constructor(
    private readonly store: StateStore,
    private readonly place: StorePlace,
  ) {
    for (const [key, value] of store.entries(''))
      this.count(key, { ...NOTHING, bytes: changeBytes(key, value), keys: 1 });
  }

  /** Throws unless a job may make these changes. The first key tells which job. */
  admit(changes: readonly Change[]): void {
    if (changes.length === 0) return;
    const { limits, onDisk } = this.place;
    const { total } = this;
    const held = this.byJob.get(jobOf(changes[0][0]) ?? '') ?? NOTHING;
    const added = { ...NOTHING };
    for (const [key, value] of new Map(changes)) add(added, this.costOf(key, value));
    const free = (limit: number, measure: keyof Usage): number =>
      Math.floor(limit * (1 - MASTER_SHARE)) - total[measure] - added[measure];
    if (added.backlog > limits.writeBytes) {
      throw new ShoalError(
        'LIMIT_EXCEEDED',
        `the master's store takes ${limits.writeBytes} bytes in one write, not ${added.backlog}`,
      );
    }
    if (added.bytes > 0) requireRoom('store', 'bytes', held.bytes + added.bytes, free(limits.totalBytes, 'bytes'));
    if (added.keys > 0) requireRoom('store', 'keys', held.keys + added.keys, free(limits.keys, 'keys'));
    requireRoom('store', 'bytes of unfinished writes', held.backlog, free(limits.backlogBytes, 'backlog'));
    if (onDisk) this.admitFile(added.backlog + Math.max(0, added.bytes), held.bytes);
  }

  /** Throws unless a job that has `heldBytes` on the master's disk may write `bytes` more there. */
  admitFile(bytes: number, heldBytes = 0): void {
    const { folder, onDisk } = this.place;
    const { bsize, blocks, bavail } = statfsSync(folder);
    // Some network file systems report no size.
    if (blocks === 0) return;
    // Compaction makes a second copy of the entries.
    const promised = onDisk ? this.total.bytes + this.total.backlog : 0;
    const reserve = Math.min(MAX_DISK_RESERVE, Math.ceil(blocks * bsize * MASTER_SHARE));
    requireRoom('disk', 'bytes', heldBytes + bytes, bavail * bsize - reserve - promised - bytes);
  }

  /** Writes and counts, with no check. */
  write(changes: readonly Change[]): Promise<void> {
    const costs = Array.from(new Map(changes), ([key, value]) => [key, this.costOf(key, value)] as const);
    for (const [key, cost] of costs) this.count(key, cost);
    const written = this.store.write(changes);
    const settle = (applied: boolean): void => {
      for (const [key, cost] of costs) this.count(key, applied ? { ...NOTHING, backlog: cost.backlog } : cost, -1);
    };
    written.then(
      () => settle(true),
      () => settle(false),
    );
    return written;
  }

  private costOf(key: string, value: Uint8Array | undefined): Usage {
    const old = this.store.get(key);
    const size = changeBytes(key, value);
    return {
      bytes: (value ? size : 0) - (old ? changeBytes(key, old) : 0),
      keys: Number(value !== undefined) - Number(old !== undefined),
      backlog: size,
    };
  }

  private count(key: string, cost: Usage, sign = 1): void {
    add(this.total, cost, sign);
    const job = jobOf(key);
    if (job === undefined) return;
    const usage = this.byJob.get(job) ?? { ...NOTHING };
    add(usage, cost, sign);
    if (usage.keys === 0 && usage.backlog === 0) this.byJob.delete(job);
    else this.byJob.set(job, usage);
  }
}

function jobOf(key: string): string | undefined {
  return JOB_KEY.exec(key)?.[0];
}

function add(usage: Usage, { bytes, keys, backlog }: Usage, sign = 1): void {
  usage.bytes += sign * bytes;
  usage.keys += sign * keys;
  usage.backlog += sign * backlog;
}

function requireRoom(place: 'store' | 'disk', unit: string, held: number, free: number): void {
  if (held <= free) return;
  throw new ShoalError(
    'LIMIT_EXCEEDED',
    `the job is over its quota of the master's ${place}: it would hold ${held} ${unit} and leave ${Math.max(0, free)} free, ` +
      'and a job may hold no more than it leaves free',
  );
}
