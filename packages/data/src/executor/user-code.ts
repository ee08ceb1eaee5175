import { type ErrorCode, getOrInsert, messageOf, ShoalError } from '@shoal/base';
import { BORROW, combineNamed, refusePromise } from '@shoal/task';
import { withFramesOf } from '@shoal/wire';
import type { Steps } from '../protocol.ts';
import { type Packed, pack, unpack, unpackCopy } from '../values.ts';

/** Says which step threw, and keeps the user's stack. Shoal's own errors, such as a reader's, keep their code. */
export function stepFailure(what: string, cause: unknown, fallback: ErrorCode = 'TASK_FAILED'): ShoalError {
  const code = cause instanceof ShoalError ? cause.code : fallback;
  const error = new ShoalError(code, `${what} failed: ${messageOf(cause)}`, { cause });
  return cause instanceof Error ? withFramesOf(error, cause) : error;
}

const TWO_PLAIN_PARAMETERS = /^[\w$ ]*\(\s*[\w$]+\s*,\s*[\w$]+\s*\)(?!.*\barguments\b)/s;
const queryTakers = new WeakMap<object, boolean>();

/** A built-in such as Math.max would take the query for a third operand. A function that cannot see it needs no copy. */
function takesQuery(reduce: (...args: never[]) => unknown): boolean {
  const source = String(reduce);
  const isBuiltIn = source === `function ${reduce.name}() { [native code] }` && reduce.name !== '';
  return !isBuiltIn && !TWO_PLAIN_PARAMETERS.test(source);
}

/** Every value in the tree is packed once, whether it travels or not, so even a lossy codec gives the same bits. */
export function combine({ reduce, codec }: Steps, left: Packed, right: Packed, query: Packed): Packed {
  try {
    if (typeof reduce !== 'function') {
      // An array is combined in the memory of `left`, which nothing else holds.
      return pack(combineNamed(reduce, unpack(left), unpack(right)), 'its result', undefined, BORROW);
    }
    // As with `map`, a shared query that `reduce` changed would make placement matter.
    const queries = getOrInsert(queryTakers, reduce, () => takesQuery(reduce)) ? [unpackCopy(query)] : [];
    const result = Reflect.apply(reduce, undefined, [unpack(left, codec), unpack(right, codec), ...queries]);
    return pack(refusePromise(result), 'its result', codec);
  } catch (cause) {
    throw stepFailure('reduce', cause, 'REDUCER_FAILED');
  }
}
