import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf, ShoalError } from '@shoal/base';
import { type Change, STORE_LIMITS, type StateStore, StateTable } from '@shoal/driver';
import { ETCD_LIMITS } from '../../limits.ts';
import { decodeRecord, encodeRecord, recordBytes } from '../log-format.ts';
import type { FencedLog } from './fenced-log.ts';
import { type Lease, noLongerLeading } from './lease.ts';

/** The log is rewritten when it would pass twice the live data by this much. */
const SLACK_BYTES = 4 * 2 ** 20;

/** Lasts as long as its lease: a failure of either ends both. */
export class EtcdStore implements StateStore {
  readonly #log: FencedLog;
  readonly #lease: Lease;
  readonly #table = new StateTable({ ...STORE_LIMITS, ...ETCD_LIMITS });
  /** Records that will share the next append. */
  #waiting: Buffer[] = [];
  #unsavedBytes = 0;
  #saved: Promise<void> = Promise.resolve();
  #closing: Promise<void> | undefined;

  static async load(log: FencedLog, lease: Lease): Promise<EtcdStore> {
    const store = new EtcdStore(log, lease);
    for (let rest = await log.load(); rest.length > 0; rest = rest.subarray(recordBytes(rest))) {
      const changes = decodeRecord(rest.subarray(0, recordBytes(rest)));
      if (!changes) throw new Error('a record has the wrong checksum');
      store.#table.apply(changes);
    }
    return store;
  }

  private constructor(log: FencedLog, lease: Lease) {
    this.#log = log;
    this.#lease = lease;
  }

  get(key: string): Uint8Array | undefined {
    this.#lease.lost.throwIfAborted();
    return this.#table.get(key);
  }

  entries(prefix: string): [string, Uint8Array][] {
    this.#lease.lost.throwIfAborted();
    return this.#table.entries(prefix).sort(([a], [b]) => (a < b ? -1 : 1));
  }

  async write(changes: Iterable<Change>): Promise<void> {
    this.#lease.lost.throwIfAborted();
    if (this.#closing) throw noLongerLeading('it is resigning');
    const checked = this.#table.check(changes, this.#unsavedBytes);
    if (checked.length > 0) {
      const record = encodeRecord(checked);
      this.#table.apply(checked);
      this.#unsavedBytes += record.length;
      if (this.#waiting.push(record) === 1) this.#saved = this.#saved.then(() => this.#save());
    }
    return this.#saved;
  }

  close(): Promise<void> {
    this.#closing ??= this.#saved.catch(() => {}).then(() => this.#lease.end(noLongerLeading('it resigned')));
    return this.#closing;
  }

  async #save(): Promise<void> {
    await nextTurn();
    try {
      const batch = Buffer.concat(this.#waiting.splice(0));
      const isBloated = this.#log.weight + batch.length > 2 * this.#table.bytes + SLACK_BYTES;
      // At this moment the table holds exactly the log and the batch.
      await (isBloated ? this.#log.replace(encodeRecord(this.#table.entries(''))) : this.#log.append(batch));
      this.#unsavedBytes -= batch.length;
    } catch (cause) {
      void this.#lease.end(new ShoalError('STORE_FAILED', `cannot write the state: ${messageOf(cause)}`, { cause }));
      throw this.#lease.lost.reason;
    }
  }
}
