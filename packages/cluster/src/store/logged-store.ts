import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Change, StateStore, StateTable } from '@shoal/base/store';
import { encodeRecord } from './log-format.ts';

/** Where a store's changes become durable. It gets one call at a time, and no write after a failure. */
export interface StoreLog {
  /** Aborts once the log cannot be written. Every later read and write fails with its reason. */
  readonly failed: AbortSignal;
  /** The log is compacted when it would pass twice the live data by this much. */
  readonly slackBytes: number;
  size(): number;
  append(records: Buffer[]): Promise<void>;
  /** Replaces the whole log with `entries`. */
  compact(entries: Change[]): Promise<void>;
  /** Aborts `failed`, unless it has aborted already. */
  fail(cause: unknown): void;
  /** For a write that comes after `close`. */
  closedError(): Error;
  close(): Promise<void>;
}

/** A table in memory over a write-ahead log, with group commit: concurrent writes share one append. */
export class LoggedStore implements StateStore {
  /** Records that will share the next commit. */
  private batch: Buffer[] = [];
  /** Settles with the newest batch. Each batch is chained to the one before, so one failure fails them all. */
  private durable: Promise<void> = Promise.resolve();
  private backlogBytes = 0;
  private closed: Promise<void> | undefined;

  /** `table` holds what has been replayed from `log`. */
  constructor(
    private readonly table: StateTable,
    private readonly log: StoreLog,
  ) {}

  get(key: string): Uint8Array | undefined {
    this.log.failed.throwIfAborted();
    return this.table.get(key);
  }

  entries(prefix: string): [string, Uint8Array][] {
    this.log.failed.throwIfAborted();
    return this.table.entries(prefix).sort(([a], [b]) => (a < b ? -1 : 1));
  }

  async write(changes: Iterable<Change>): Promise<void> {
    this.log.failed.throwIfAborted();
    if (this.closed) throw this.log.closedError();
    const checked = this.table.check(changes, this.backlogBytes);
    if (checked.length === 0) return this.durable;

    const record = encodeRecord(checked);
    try {
      this.table.apply(checked);
    } catch (error) {
      // Memory ran out with only some of the changes applied.
      this.fail(error);
    }
    this.backlogBytes += record.length;
    if (this.batch.push(record) === 1) this.durable = this.durable.then(() => this.commit());
    return this.durable;
  }

  close(): Promise<void> {
    this.closed ??= Promise.allSettled([this.durable]).then(() => this.log.close());
    return this.closed;
  }

  private async commit(): Promise<void> {
    // Callers woken by the last commit get to join this one.
    await nextTurn();
    this.log.failed.throwIfAborted();
    const records = this.batch.splice(0);
    const bytes = this.backlogBytes;
    try {
      const needsCompaction = this.log.size() + bytes > 2 * this.table.bytes + this.log.slackBytes;
      // Until the next await, the table holds exactly the log and this batch.
      await (needsCompaction ? this.log.compact(this.table.entries('')) : this.log.append(records));
      this.backlogBytes -= bytes;
    } catch (error) {
      this.fail(error);
    }
  }

  /** A failed commit is never retried: after a failed sync the kernel may drop the pages, and then report success. */
  private fail(cause: unknown): never {
    this.log.fail(cause);
    throw this.log.failed.reason;
  }
}
