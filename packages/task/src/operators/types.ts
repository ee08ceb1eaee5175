import type { CallOptions } from '@shoal/base';
import type { Codec } from '@shoal/codec';
import type { Topology } from '../topology/layout.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';

/** What a named reducer takes: element by element and key by key, keeping the shape. */
export type Reducible = number | bigint | NumericArray | Reducible[] | { [key: string]: Reducible };

/** `T` if it is reducible. An interface has no index signature, so it is checked key by key. */
type IfReducible<T> = T extends Reducible
  ? T
  : T extends (...args: never) => unknown
    ? never
    : T extends object
      ? { [K in keyof T]: IfReducible<T[K]> }
      : never;

/** A function gets whole values and must be associative; it need not be commutative. */
export type Reducer<T> = ((left: T, right: T) => T) | ([T] extends [IfReducible<T>] ? NamedReducer : never);

export interface OperatorOptions<T> {
  /** Default 'auto'. */
  topology?: Topology;
  codec?: Codec<T>;
}
export interface SendOptions extends CallOptions {
  /** By default a value is captured at the call. `true` skips that copy: leave it alone until the promise settles. */
  borrow?: boolean;
}
export interface ReceiveOptions<T> extends CallOptions {
  /** A typed array to fill instead of allocating one, of the result's type and length. It may be the input. */
  into?: Extract<T, NumericArray>;
}
export interface CollectOptions<T> {
  /** One typed array that the values fill in rank order. The results are views of it. */
  into?: Extract<T, NumericArray>;
}
export interface RootedCallOptions {
  /** The task id of this call's root, which all members must name alike. Default: the operator's root. */
  root?: string;
}
export interface ScatterOptions extends SendOptions, RootedCallOptions {
  /** The length of each share. Default: even, the first ones one larger. */
  counts?: readonly number[];
  /** The task ids that get the shares. Default: the other members, by rank. */
  order?: readonly string[];
}

export interface Broadcast<T> {
  /** Root only. */
  send(value: T, options?: SendOptions & RootedCallOptions & RootedCallOptions): Promise<void>;
  receive(options?: ReceiveOptions<T> & RootedCallOptions & RootedCallOptions): Promise<T>;
}
/** The arrays are views of shared memory, one copy for all the threads of a host. Nobody may write to them. */
export interface SharedBroadcast<T extends NumericArray> {
  /** Root only. Returns the shared copy, so that the original can be let go. */
  send(array: T, options?: CallOptions & RootedCallOptions): Promise<T>;
  receive(options?: CallOptions & RootedCallOptions): Promise<T>;
}
export interface Reduce<T> {
  send(value: T, options?: SendOptions & RootedCallOptions & RootedCallOptions): Promise<void>;
  /** Root only. The root contributes only what it passes as `own`. */
  receive(options?: ReceiveOptions<T> & RootedCallOptions & { own?: T; borrow?: boolean }): Promise<T>;
}
export interface Scatter<T extends readonly unknown[] | NumericArray> {
  /** Root only. Sends contiguous shares, and returns the root's: empty unless `order` names it. */
  send(items: T, options?: ScatterOptions): Promise<T>;
  receive(options?: ReceiveOptions<T> & RootedCallOptions & RootedCallOptions): Promise<T>;
}
export interface Gather<T> {
  send(value: T, options?: SendOptions & RootedCallOptions & RootedCallOptions): Promise<void>;
  /** Root only. Keyed by task id, in rank order. */
  receive(options?: CallOptions & CollectOptions<T> & RootedCallOptions & { own?: T }): Promise<Map<string, T>>;
}
/** Point to point, addressed by task id. */
export interface Channel<T> {
  send(to: string, value: T, options?: SendOptions): Promise<void>;
  receive(from: string, options?: ReceiveOptions<T>): Promise<T>;
  /**
   * From whoever has sent, starving nobody. Rejects once with MEMBER_FAILED for each member that fails, and with
   * MEMBER_FINISHED when all others have ended and nothing is left.
   */
  receiveAny(options?: CallOptions): Promise<{ from: string; value: T }>;
}
export type AllReduce<T> = (value: T, options?: SendOptions & ReceiveOptions<T>) => Promise<T>;
export type ExclusiveScan<T> = (value: T, options?: SendOptions & ReceiveOptions<T>) => Promise<T | undefined>;
export type AllGather<T> = (value: T, options?: SendOptions & CollectOptions<T>) => Promise<T[]>;
export type AllToAll<T> = (valuesByRank: readonly T[], options?: SendOptions & CollectOptions<T>) => Promise<T[]>;
export type Barrier = (options?: CallOptions) => Promise<void>;

export type OperatorKind =
  | 'broadcast'
  | 'sharedBroadcast'
  | 'reduce'
  | 'scatter'
  | 'gather'
  | 'allReduce'
  | 'reduceScatter'
  | 'scan'
  | 'exclusiveScan'
  | 'allGather'
  | 'allToAll'
  | 'channel'
  | 'barrier';

declare const handleType: unique symbol;

/** A declaration, which types both the driver and the tasks. */
export interface Operator<Handle = unknown> {
  readonly [handleType]: Handle;
  readonly kind: OperatorKind;
  readonly topology: Topology;
  readonly codec?: Codec<unknown>;
  readonly reducer?: NamedReducer | ((left: unknown, right: unknown) => unknown);
}
export type Operators = Record<string, Operator>;
export type Handles<O extends Operators> = { [K in keyof O]: O[K][typeof handleType] };

export interface GroupSplitOptions extends CallOptions {
  /** Ranks in the new group follow this number. Default 0. */
  order?: number;
}

/** One membership of a group. It never changes: `regroup` returns the next one. */
export interface Group<O extends Operators> {
  readonly name: string;
  /** Task ids in rank order: the order in which the driver submitted them. */
  readonly members: readonly string[];
  readonly rank: number;
  readonly root: string;
  readonly ops: Handles<O>;
  /** How many tasks are waiting to join an elastic group at the next `regroup`. Reading it costs nothing. */
  readonly joiners: number;
  /** Ends this membership of an elastic group, and returns the next once all survivors have called it. */
  regroup(options?: CallOptions): Promise<Group<O>>;
  /**
   * Every member calls it. Those that pass the same key form a new group with these operators, ranked by `order` and then
   * by their rank here. Without a key a member joins none. The new group fails with its members, and ends with them or
   * once all have left it.
   */
  split<P extends Operators>(key: string | number, operators: P, options?: GroupSplitOptions): Promise<Group<P>>;
  split<P extends Operators>(
    key: string | number | undefined,
    operators: P,
    options?: GroupSplitOptions,
  ): Promise<Group<P> | undefined>;
  /** Takes part in no more calls here, as if the task had returned. Resolves once all that it sent is acknowledged. */
  leave(): Promise<void>;
  /**
   * Every member calls it with its own state, which is captured at the call. It counts once all have, and each state has
   * a copy in another member's memory: on another host and rack, if there is one.
   */
  checkpoint(state: unknown, options?: CallOptions): Promise<void>;
  /** Every member calls it, and gets its rank's state from the same, latest checkpoint. Undefined for all if there is none. */
  restore<State>(options?: CallOptions): Promise<State | undefined>;
}
