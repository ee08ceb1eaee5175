/**
 * A data set is a group with one member on each of its evaluators. The driver hands batches of queries to rank 0, which
 * broadcasts them. Answers climb a tree of channels, not a `reduce`, whose rounds would end in the order they began.
 */
import { broadcast, channel } from '@shoal/task';
import type { ErrorRecord } from '@shoal/wire';
import type { PayloadList } from './payload-list.ts';
import type { MapReduceSteps } from './types.ts';
import type { Packed } from './values.ts';

/** A batch of queries or answers ends at this size, which keeps it far below the limits of one message. */
export const BATCH_BYTES = 2 ** 20;

export type Steps = MapReduceSteps<unknown, unknown, unknown, unknown>;

/** The input of a member's task. */
export interface MemberInput {
  /** The member drops from its cache all other generations. */
  readonly liveGenerations: readonly number[];
  readonly graceMs: number;
}

/** One member's share of one `load`, `reload` or `replace`. */
export interface Share {
  readonly generation: number;
  /** How many partitions the generation has, on all members. */
  readonly total: number;
  /** Ascending. */
  readonly indices: readonly number[];
  /** Those of `indices` that the member takes over from an earlier generation, which it has loaded. */
  readonly inherited?: { readonly from: number; readonly indices: readonly number[] };
  /** Of the other `indices`. */
  readonly specs: PayloadList;
}

export interface Query {
  readonly id: number;
  readonly query: Packed;
  /** The partitions to map, ascending. Undefined for all. */
  readonly selection: Uint32Array | undefined;
}

export interface Batch {
  /** The data that these queries see. No later batch names an older one. */
  readonly generation: number;
  readonly queries: readonly Query[];
  readonly cancelled: readonly number[];
}

/** The reduced result of a query's partitions from `start` up to `end`, which count positions in its selection. */
export interface PartialResult {
  readonly start: number;
  readonly end: number;
  readonly value: Packed;
}

/** Each member sends its parent exactly one for every query. A failed or cancelled query has no partial results. */
export interface Answer {
  readonly id: number;
  readonly partials: PartialResult[] | undefined;
  readonly error: ErrorRecord | undefined;
}

/** Batches are bare lists, which saves the control link the encoding of an object. */
export type ToMember =
  | PayloadList
  | { readonly type: 'load'; readonly share: Share }
  | { readonly type: 'drop'; readonly generation: number };

export type FromMember =
  | PayloadList
  /** A `map` is still awaited, the grace time after its signal aborted. */
  | { readonly type: 'overdue' }
  | { readonly type: 'progress'; readonly generation: number; readonly loaded: number }
  | { readonly type: 'loaded'; readonly generation: number; readonly error?: ErrorRecord };

export const OPERATORS = { queries: broadcast<PayloadList>(), answers: channel<PayloadList>() };
