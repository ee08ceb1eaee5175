import { checkInteger, invalid, listNames, ShoalError } from '@shoal/base';
import { evenShare } from '../collectives/even-shares.ts';
import type { Membership } from '../groups/membership.ts';
import { arrayTypeOf, PLAIN_ARRAY } from '../values/arrays.ts';
import type { NumericArray } from '../values/element-types.ts';
import type { ScatterOptions } from './types.ts';

export type Items = readonly unknown[] | NumericArray;

/** A scatter's items, cut up by rank. Members that `order` leaves out get an empty share. */
export function cutShares(items: Items, membership: Membership, options: ScatterOptions | undefined): Items[] {
  if (!Array.isArray(items) && arrayTypeOf(items) === undefined)
    throw invalid('the items', `an array, or ${PLAIN_ARRAY}`, items);
  const { size, rank: root } = membership;
  if (options?.counts !== undefined || options?.order !== undefined || size === 1)
    return cutAsAsked(items, membership, options);
  const shares: Items[] = [];
  for (let rank = 0; rank < size; rank++) {
    const share = evenShare(items.length, size - 1, rank < root ? rank : rank - 1);
    shares.push(rank === root ? cut(items, 0, 0) : cut(items, share[0], share[1]));
  }
  return shares;
}

function cut(items: Items, start: number, end: number): Items {
  return ArrayBuffer.isView(items) ? items.subarray(start, end) : items.slice(start, end);
}

function cutAsAsked(items: Items, membership: Membership, { counts, order }: ScatterOptions = {}): Items[] {
  const { members, rank: root } = membership;
  const ranks = order ? ranksOf(order, membership) : [...members.keys()].filter((rank) => rank !== root);
  const lengths = counts ?? ranks.map((_, index) => lengthOf(evenShare(items.length, ranks.length, index)));
  if (!Array.isArray(lengths) || lengths.length !== ranks.length) {
    throw invalid('counts', `an array of ${ranks.length}, one per receiver`, counts);
  }
  for (const length of lengths) checkInteger('each count', length, 0);
  const total = lengths.reduce((sum, length) => sum + length, 0);
  if (total !== items.length) {
    const problem = ranks.length === 0 ? 'there is no receiver: name the root in order' : `counts add up to ${total}`;
    throw new ShoalError('INVALID_ARGUMENT', `there are ${items.length} items, but ${problem}`);
  }

  const shares = members.map(() => cut(items, 0, 0));
  let start = 0;
  for (const [index, rank] of ranks.entries()) {
    shares[rank] = cut(items, start, start + lengths[index]);
    start += lengths[index];
  }
  return shares;
}

function ranksOf(order: readonly string[], membership: Membership): number[] {
  const ranks = Array.isArray(order) ? order.map((taskId) => membership.rankOf(taskId)) : [undefined];
  if (ranks.includes(undefined) || new Set(ranks).size < ranks.length) {
    throw invalid('order', `distinct task ids of members (${listNames(membership.members)})`, order);
  }
  return ranks as number[];
}

function lengthOf([start, end]: [number, number]): number {
  return end - start;
}
