import { isUint8Array } from 'node:util/types';
import { ShoalError } from '../errors.ts';
import type { Change } from './state-store.ts';

/** Sizes count each entry as it is stored: its key in UTF-8, its value, and 8 bytes. */
export interface StoreLimits {
  readonly keyBytes: number;
  readonly writeBytes: number;
  /** Of writes that are waiting for the disk. */
  readonly backlogBytes: number;
  readonly totalBytes: number;
  readonly keys: number;
}

export const STORE_LIMITS: StoreLimits = {
  keyBytes: 8 * 2 ** 10,
  writeBytes: 2 ** 30,
  backlogBytes: 2 * 2 ** 30,
  totalBytes: 4 * 2 ** 30,
  keys: 4_000_000,
};

/** The lengths of a key and of its value. */
export const CHANGE_PREFIX_BYTES = 8;

export function changeBytes(key: string, value: Uint8Array | undefined): number {
  return CHANGE_PREFIX_BYTES + Buffer.byteLength(key) + (value?.length ?? 0);
}

function checkLimit(what: string, amount: number, limit: number): void {
  if (amount > limit) throw new ShoalError('LIMIT_EXCEEDED', `The store allows ${limit} ${what}, not ${amount}`);
}

/** The contents of a store, in memory. */
export class StateTable {
  readonly #limits: StoreLimits;
  readonly #values = new Map<string, Uint8Array>();
  #bytes = 0;

  constructor(limits: StoreLimits) {
    this.#limits = limits;
  }

  get bytes(): number {
    return this.#bytes;
  }

  get(key: string): Uint8Array | undefined {
    return this.#values.get(key);
  }

  /** In no promised order. */
  entries(prefix: string): [string, Uint8Array][] {
    const found: [string, Uint8Array][] = [];
    this.#values.forEach((value, key) => {
      if (key.startsWith(prefix)) found.push([key, value]);
    });
    return found;
  }

  /** Returns the last change to each key, or throws if they may not all be applied. */
  check(changes: Iterable<Change>, backlogBytes: number): Change[] {
    const latest = [...new Map(changes)];
    let writeBytes = 0;
    let totalBytes = this.#bytes;
    let keys = this.#values.size;
    for (const [key, value] of latest) {
      // UTF-8 would turn a lone surrogate into another character.
      if (typeof key !== 'string' || !key.isWellFormed()) {
        throw new ShoalError('INVALID_ARGUMENT', 'A store key must be a string with no lone surrogate');
      }
      checkLimit('bytes in a key', Buffer.byteLength(key), this.#limits.keyBytes);
      if (value !== undefined && !isUint8Array(value)) {
        throw new ShoalError('INVALID_ARGUMENT', `The value of store key '${key}' must be a Uint8Array or undefined`);
      }
      writeBytes += changeBytes(key, value);
      totalBytes += this.#growth(key, value);
      keys += Number(value !== undefined) - Number(this.#values.has(key));
    }
    checkLimit('bytes in one write', writeBytes, this.#limits.writeBytes);
    checkLimit('bytes waiting for the disk', backlogBytes + writeBytes, this.#limits.backlogBytes);
    checkLimit('bytes in all', totalBytes, this.#limits.totalBytes);
    checkLimit('keys', keys, this.#limits.keys);
    return latest;
  }

  /** Copies each value, so that its owner may reuse it and it pins no larger buffer. */
  apply(changes: readonly Change[]): void {
    for (const [key, value] of changes) {
      this.#bytes += this.#growth(key, value);
      if (value) this.#values.set(key, new Uint8Array(value));
      else this.#values.delete(key);
    }
  }

  #growth(key: string, value: Uint8Array | undefined): number {
    const old = this.#values.get(key);
    return (value ? changeBytes(key, value) : 0) - (old ? changeBytes(key, old) : 0);
  }
}
