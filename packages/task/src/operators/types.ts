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

/** For an operator's declaration. The driver and all members must give the same. */
export interface OperatorOptions<T> {
  /** Default 'auto'. */
  topology?: Topology;
  /** In place of the built-in codec and the job's classes. Not with a named reducer. */
  codec?: Codec<T>;
}
/** For a call that sends a value. */
export interface SendOptions extends CallOptions {
  /** By default a value is captured at the call. `true` skips that copy: leave it alone until the promise settles. */
  borrow?: boolean;
}
/** For a call that gets one value. */
export interface ReceiveOptions<T> extends CallOptions {
  /** A typed array to fill instead of allocating one, of the result's type and length. It may be the input. */
  into?: Extract<T, NumericArray>;
}
/** For a call that gets a value from each member. */
export interface CollectOptions<T> {
  /** One typed array that the values fill in rank order. The results are views of it. */
  into?: Extract<T, NumericArray>;
}
/** For a call of an operator that has a root. */
export interface RootedCallOptions {
  /** The task id of this call's root, which all members must name alike. Default: the operator's root. */
  root?: string;
}
/** For a scatter's `send`: who gets which share. */
export interface ScatterOptions extends SendOptions, RootedCallOptions {
  /** The length of each share. Default: even, the first ones one larger. */
  counts?: readonly number[];
  /** The task ids that get the shares. Default: the other members, by rank. */
  order?: readonly string[];
}

/** The root calls `send`, and every other member `receive`. */
export interface Broadcast<T> {
  /** Root only. */
  send(value: T, options?: SendOptions & RootedCallOptions): Promise<void>;
  receive(options?: ReceiveOptions<T> & RootedCallOptions): Promise<T>;
}
/** The arrays are views of shared memory, one copy for all the threads of a host. Nobody may write to them. */
export interface SharedBroadcast<T extends NumericArray> {
  /** Root only. Returns the shared copy, so that the original can be let go. */
  send(array: T, options?: CallOptions & RootedCallOptions): Promise<T>;
  receive(options?: CallOptions & RootedCallOptions): Promise<T>;
}
/** The root calls `receive`, and every other member `send`. */
export interface Reduce<T> {
  send(value: T, options?: SendOptions & RootedCallOptions): Promise<void>;
  /** Root only. The root contributes only what it passes as `own`. */
  receive(options?: ReceiveOptions<T> & RootedCallOptions & { own?: T; borrow?: boolean }): Promise<T>;
}
/** The root calls `send`, and every other member `receive`. */
export interface Scatter<T extends readonly unknown[] | NumericArray> {
  /** Root only. Sends contiguous shares, and returns the root's: empty unless `order` names it. */
  send(items: T, options?: ScatterOptions): Promise<T>;
  receive(options?: ReceiveOptions<T> & RootedCallOptions): Promise<T>;
}
/** The root calls `receive`, and every other member `send`. The root's own value is there only if it passes `own`. */
export interface Gather<T> {
  send(value: T, options?: SendOptions & RootedCallOptions): Promise<void>;
  /** Root only. Keyed by task id, in rank order. */
  receive(options?: CallOptions & CollectOptions<T> & RootedCallOptions & { own?: T }): Promise<Map<string, T>>;
}
/** Point to point, addressed by task id. */
export interface Channel<T> {
  /** Values to one member arrive in order. It may resolve before the value is received. */
  send(to: string, value: T, options?: SendOptions): Promise<void>;
  /** The next value from that member. */
  receive(from: string, options?: ReceiveOptions<T>): Promise<T>;
  /**
   * From whoever has sent, starving nobody. Rejects once with MEMBER_FAILED for each member that fails, and with
   * MEMBER_FINISHED when all others have ended and nothing is left.
   */
  receiveAny(options?: CallOptions): Promise<{ from: string; value: T }>;
}
/** Every member calls it. The handle of `allReduce`, `reduceScatter` and `scan`. */
export type AllReduce<T> = (value: T, options?: SendOptions & ReceiveOptions<T>) => Promise<T>;
/** Every member calls it, and gets the values of the ranks below it combined: undefined at rank 0. */
export type ExclusiveScan<T> = (value: T, options?: SendOptions & ReceiveOptions<T>) => Promise<T | undefined>;
/** Every member calls it, and gets all their values by rank. */
export type AllGather<T> = (value: T, options?: SendOptions & CollectOptions<T>) => Promise<T[]>;
/** Every member calls it with one value for each rank, and gets what each rank addressed to it. */
export type AllToAll<T> = (valuesByRank: readonly T[], options?: SendOptions & CollectOptions<T>) => Promise<T[]>;
/** Resolves once every member has called it. */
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
/** A group's operators by name. Share one such object between the driver and the tasks. */
export type Operators = Record<string, Operator>;
export type Handles<O extends Operators> = { [K in keyof O]: O[K][typeof handleType] };

/** For `group.split`. */
export interface GroupSplitOptions extends CallOptions {
  /** Ranks in the new group follow this number. Default 0. */
  order?: number;
}

/** One membership of a group. It never changes: `regroup` returns the next one. */
export interface Group<O extends Operators> {
  readonly name: string;
  /** Task ids in rank order: the order in which the driver submitted them. */
  readonly members: readonly string[];
  /** This task's index in `members`. */
  readonly rank: number;
  /** The task id of the root, for operators and calls that name no other. */
  readonly root: string;
  /** A handle for each operator, under the name that it was declared with. */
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
