/**
 * A data set is a group with one member on each of its evaluators. The driver hands batches of queries to rank 0, which
 * broadcasts them. Answers climb a tree of channels, not a `reduce`, whose rounds would end in the order they began.
 */
import type { Codec } from '@shoal/codec';
import { broadcast, channel, type NamedReducer } from '@shoal/task';
import type { ErrorRecord } from '@shoal/wire';
import type { Parcel } from './parcel.ts';

export interface Steps {
  load(spec: unknown): unknown;
  map(data: unknown, query: unknown, signal: AbortSignal): unknown;
  readonly reduce: NamedReducer | ((left: unknown, right: unknown) => unknown);
  readonly codec?: Codec<unknown>;
}

/** One member's share of one `load` or `reload`. */
export interface Share {
  readonly generation: number;
  /** How many partitions the generation has, on all members. */
  readonly total: number;
  /** Ascending. */
  readonly indices: readonly number[];
  readonly specs: Parcel;
}

export interface MemberInput {
  /** The member forgets all others. */
  readonly generations: number[];
}

export type ToMember =
  Parcel | { readonly type: 'hold'; readonly share: Share } | { readonly type: 'drop'; readonly generation: number };

export type FromMember =
  | Parcel
  | { readonly type: 'progress'; readonly generation: number; readonly loaded: number }
  | { readonly type: 'held'; readonly generation: number; readonly error?: ErrorRecord };

export const OPERATORS = { queries: broadcast<Parcel>(), answers: channel<Parcel>() };
