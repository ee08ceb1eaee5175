import { checkName, invalid, ShoalError } from '@shoal/base';
import { decodeValue, encodeValue } from '@shoal/task';
import type { DriverStore } from './types.ts';

const MAX_KEY_LENGTH = 2000;
const MAX_STORED_BYTES = 512 * 2 ** 20;

/** `persist` resolves once a value, or without one its deletion, is durable. */
export function createStore(
  values = new Map<string, Uint8Array>(),
  persist?: (key: string, value?: Uint8Array) => Promise<void>,
): DriverStore {
  return {
    async get(key): Promise<unknown> {
      const bytes = values.get(key);
      return bytes && decodeValue(bytes, `the value of ${key}`);
    },
    async set(key, value): Promise<void> {
      checkKey(key);
      const bytes = encodeValue(value, `the value of ${key}`);
      if (bytes.length > MAX_STORED_BYTES) {
        throw new ShoalError(
          'LIMIT_EXCEEDED',
          `the value of ${key} has ${bytes.length} bytes, and the limit is 512 MiB`,
        );
      }
      values.set(key, bytes);
      await persist?.(key, bytes);
    },
    async delete(key): Promise<void> {
      checkKey(key);
      values.delete(key);
      await persist?.(key);
    },
  };
}

function checkKey(key: string): void {
  checkName('the key', key);
  if (key.length > MAX_KEY_LENGTH || !key.isWellFormed()) {
    throw invalid('the key', `at most ${MAX_KEY_LENGTH} characters of well-formed Unicode`, key);
  }
}
