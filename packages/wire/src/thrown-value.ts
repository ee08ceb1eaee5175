/** Reads a thrown value without trusting it, and keeps as much of it as the codec can carry. */
import { types } from 'node:util';
import { tryCall } from '@shoal/base';
import type { CodecError } from '@shoal/codec';
import { hasJobClass, jobCodec } from './job-codec.ts';

const MAX_BYTES = 16 * 2 ** 20;
/** Each refusal costs another pass over a part of the value. */
const MAX_REFUSALS = 256;
const LEFT_OUT = Symbol('left out');

export function isError(value: unknown): value is Error {
  return types.isNativeError(value) || tryCall(() => value instanceof Error) === true;
}

/** An error's own stack and cause are left out. Undefined if nothing of the value can be carried. */
export function encodeThrown(thrown: unknown): Uint8Array | undefined {
  return tryCall(() => {
    const pruner = new Pruner();
    // A copy would lack the private fields that the class's own `encode` may read.
    return jobCodec.encode(
      isError(thrown) && !hasJobClass(thrown) ? pruner.copy(thrown, ['stack', 'cause']) : pruner.prune(thrown),
    );
  });
}

/** Removes the properties that the codec refuses, or that are too large. In an array, they become undefined. */
class Pruner {
  private bytesLeft = MAX_BYTES;
  private refusals = 0;
  private readonly ancestors = new Set<unknown>();

  prune(value: unknown): unknown {
    if (this.ancestors.has(value)) return LEFT_OUT;
    try {
      const { length } = jobCodec.encode(value);
      if (length > this.bytesLeft) return LEFT_OUT;
      this.bytesLeft -= length;
      return value;
    } catch (error) {
      const isHuge = tryCall(() => (error as CodecError).code === 'TOO_LARGE');
      if (isHuge || ++this.refusals > MAX_REFUSALS) return LEFT_OUT;
      return tryCall(() => this.pruneParts(value)) ?? LEFT_OUT;
    }
  }

  copy(source: object, skipped: readonly string[] = []): object {
    const copy = Object.setPrototypeOf(isError(source) ? new Error() : {}, Object.getPrototypeOf(source));
    delete copy.stack;
    // A class such as DOMException has getters for these, which fail on a copy.
    const inherited = isError(source) ? ['name', 'message', 'code'].filter((key) => key in source) : [];
    this.ancestors.add(source);
    for (const key of new Set([...inherited, ...Object.getOwnPropertyNames(source)])) {
      if (skipped.includes(key)) continue;
      const [value] = tryCall(() => [this.prune(Reflect.get(source, key))]) ?? [LEFT_OUT];
      if (value === LEFT_OUT && !inherited.includes(key)) continue;
      const enumerable = Object.prototype.propertyIsEnumerable.call(source, key);
      Object.defineProperty(copy, key, { value: value === LEFT_OUT ? undefined : value, enumerable });
    }
    this.ancestors.delete(source);
    return copy;
  }

  private pruneParts(value: unknown): unknown {
    if (isError(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
      return this.copy(value as object);
    }
    if (!Array.isArray(value) || value.length > this.bytesLeft) return LEFT_OUT;
    this.bytesLeft -= value.length;
    this.ancestors.add(value);
    const items = Array.from(value, (item) => this.prune(item));
    this.ancestors.delete(value);
    return items.map((item) => (item === LEFT_OUT ? undefined : item));
  }
}
