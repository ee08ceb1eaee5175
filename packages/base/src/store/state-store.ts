/** A value of `undefined` deletes the key. */
export type Change = [key: string, value: Uint8Array | undefined];

/**
 * A durable map with one writer. It is all held in memory, so reads are synchronous. They return the store's own
 * bytes, which the caller must not change.
 *
 * Once a write has failed with `STORE_FAILED`, memory is ahead of storage, so every later read and write fails too.
 */
export interface StateStore {
  get(key: string): Uint8Array | undefined;
  /** The entries whose keys start with `prefix`, sorted by key. Later writes do not change the list. */
  entries(prefix: string): [key: string, value: Uint8Array][];
  /**
   * Applies all of the changes or none, after those of every earlier call. Values are copied. Reads see them at once,
   * and the promise resolves when they, and all earlier writes, are durable. A write refused with `INVALID_ARGUMENT`
   * or `LIMIT_EXCEEDED` changes nothing.
   */
  write(changes: Iterable<Change>): Promise<void>;
  /** Waits for the writes already made, whose own promises report any failure, and lets another writer in. */
  close(): Promise<void>;
}
