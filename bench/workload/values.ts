/** What each member puts in, and what it must get out. peers/values.py says the same for Python. */
import { isDeepStrictEqual } from 'node:util';
import { type Cell, describeCell, type Size } from './cell.ts';

export type Value = Float32Array | object[];

/** A prime, so that no segment size is a multiple of it and a misplaced segment shows. Sums stay exact in float32. */
export const PERIOD = 1021;

/** Fills by doubling, because a loop over 256 MiB would take longer than the call that is measured. */
export function fillWave(array: Float32Array, base: number, step = 1): Float32Array {
  for (let i = 0; i < Math.min(PERIOD, array.length); i++) array[i] = base + step * i;
  for (let filled = PERIOD; filled < array.length; filled *= 2) array.copyWithin(filled, 0, filled);
  return array;
}

/** The sum of the inputs of the first `count` ranks. */
export function sumOf(length: number, count: number): Float32Array {
  const bases = Array.from({ length: count }, (_, rank) => baseOf(rank)).reduce((sum, base) => sum + base, 0);
  return fillWave(new Float32Array(length), bases, count);
}

function baseOf(rank: number): number {
  return 1 + rank * PERIOD;
}

export function inputOf({ kind, length }: Size, rank: number): Value {
  if (kind === 'floats') return fillWave(new Float32Array(length), baseOf(rank));
  return Array.from({ length }, (_, i) => {
    const id = rank * length + i;
    return { id, name: `row-${id}`, score: id * 0.37, ok: id % 2 === 0 };
  });
}

/** Undoes what calls in place did to an input. */
export function restore(input: Value, rank: number): void {
  if (input instanceof Float32Array) fillWave(input, baseOf(rank));
}

export function shareLength({ length }: Cell, members: number): number {
  return Math.max(1, Math.floor(length / members));
}

export function inputSize(cell: Cell, members: number): Size {
  const share = shareLength(cell, members);
  if (['gather', 'allGather'].includes(cell.operator)) return { ...cell, length: share };
  if (['scatter', 'allToAll', 'reduceScatter'].includes(cell.operator)) return { ...cell, length: share * members };
  return cell;
}

/** On a channel, neighbours pair up. The last of an odd number has no partner. */
export function partnerOf(rank: number, members: number): number | undefined {
  return (rank ^ 1) < members ? rank ^ 1 : undefined;
}

/** The parts of a member's result, or none where the operator gives it no result. Rank 0 is the root. */
function expectedOf(cell: Cell, rank: number, members: number): Value[] {
  const size = inputSize(cell, members);
  const share = shareLength(cell, members);
  const ranks = Array.from({ length: members }, (_, other) => other);
  const input = (other: number): Value => inputOf(size, other);
  const mine = (value: Value): Value => value.slice(rank * share, (rank + 1) * share);
  const reduced = (): Value =>
    cell.kind === 'rows' ? (ranks.map(input) as object[][]).flat() : sumOf(size.length, members);
  const partner = partnerOf(rank, members);
  return {
    broadcast: () => (rank === 0 ? [] : [input(0)]),
    allReduce: () => [reduced()],
    reduce: () => (rank === 0 ? [reduced()] : []),
    scatter: () => [mine(input(0))],
    gather: () => (rank === 0 ? ranks.map(input) : []),
    allGather: () => ranks.map(input),
    allToAll: () => ranks.map(input).map(mine),
    reduceScatter: () => [mine(reduced())],
    channel: () => (partner === undefined ? [] : [input(partner)]),
    barrier: () => [],
  }[cell.operator]();
}

export function verify(cell: Cell, rank: number, members: number, result: unknown): void {
  const expected = expectedOf(cell, rank, members);
  if (expected.length === 0) return;
  const hasParts = ['gather', 'allGather', 'allToAll'].includes(cell.operator);
  const parts = hasParts ? [...(result as Map<string, Value> | Value[]).values()] : [result];
  if (!isDeepStrictEqual(parts, expected)) throw new Error(`wrong result of ${describeCell(cell)} at rank ${rank}`);
}
