import type { Change, StateStore } from '@shoal/base/store';
import { decode, encode } from '@shoal/codec';
import { type StorePlace, StoreQuota } from './store-quota.ts';

/** The master's state, as values. It cannot go on once a write has failed, so callers may ignore the promises. */
export class Records {
  private latest: Promise<void> = Promise.resolve();
  /** For what is written on behalf of a job. A write that is over its quota is refused, and costs only that job. */
  readonly store: StateStore;
  readonly quota: StoreQuota;

  constructor(
    store: StateStore,
    place: StorePlace,
    private readonly onFailure: (error: unknown) => void,
  ) {
    // A store that has failed refuses reads too. Whoever is still at work then finds nothing, and can write nothing.
    const reading = <T>(read: () => T, nothing: T): T => {
      try {
        return read();
      } catch (error) {
        onFailure(error);
        return nothing;
      }
    };
    const guarded: StateStore = {
      get: (key) => reading(() => store.get(key), undefined),
      entries: (prefix) => reading(() => store.entries(prefix), []),
      write: (changes) => store.write(changes),
      close: () => store.close(),
    };
    this.quota = new StoreQuota(guarded, place);
    this.store = {
      ...guarded,
      write: async (changes) => {
        const list = [...changes];
        this.quota.admit(list);
        return this.quota.write(list);
      },
    };
  }

  get<T>(key: string): T | undefined {
    const bytes = this.store.get(key);
    return bytes && (decode(bytes) as T);
  }

  list<T>(prefix: string): T[] {
    return this.store.entries(prefix).map(([, bytes]) => decode(bytes) as T);
  }

  /** A value of `undefined` deletes the key. */
  put(key: string, value: unknown): Promise<void> {
    return this.write([[key, value === undefined ? undefined : encode(value)]]);
  }

  /** The changes that would delete every key under `prefix`. */
  erasing(prefix: string): Change[] {
    return this.store.entries(prefix).map(([key]) => [key, undefined]);
  }

  write(changes: Change[]): Promise<void> {
    this.latest = this.quota.write(changes);
    this.latest.catch(this.onFailure);
    return this.latest;
  }

  /** Resolves when all that has been written is durable. */
  durable(): Promise<void> {
    return this.latest;
  }
}
