import { checkInteger, checkOptionNames, invalid } from '@shoal/base';
import { NAMED_REDUCERS, type NamedReducer, type NumericArray } from '../values/element-types.ts';
import type {
  AllGather,
  AllReduce,
  AllToAll,
  Barrier,
  Broadcast,
  Channel,
  ExclusiveScan,
  Gather,
  Operator,
  OperatorKind,
  OperatorOptions,
  Reduce,
  Reducer,
  Scatter,
  SharedBroadcast,
} from './types.ts';

/** The root's value goes to every other member. */
export function broadcast<T>(options?: OperatorOptions<T>): Operator<Broadcast<T>> {
  return operatorOf('broadcast', options);
}

/** For a large read-only array, such as a model or an index, that a host's threads need only one copy of. */
export function sharedBroadcast<T extends NumericArray>(options?: never): Operator<SharedBroadcast<T>> {
  return operatorOf('sharedBroadcast', refuse(options));
}

/** The root gets the other members' values combined. */
export function reduce<T>(reducer: Reducer<T>, options?: OperatorOptions<T>): Operator<Reduce<T>> {
  return operatorOf('reduce', options, checkReducer(reducer, options));
}

/** The root cuts an array into contiguous shares, and each other member gets one. */
export function scatter<T extends readonly unknown[] | NumericArray>(
  options?: OperatorOptions<T>,
): Operator<Scatter<T>> {
  return operatorOf('scatter', options);
}

/** The root gets the other members' values, by task id. */
export function gather<T>(options?: OperatorOptions<T>): Operator<Gather<T>> {
  return operatorOf('gather', options);
}

/** Every member gets all their values combined, with the same bits. */
export function allReduce<T>(reducer: Reducer<T>, options?: OperatorOptions<T>): Operator<AllReduce<T>> {
  return operatorOf('allReduce', options, checkReducer(reducer, options));
}

/** Each member gets its even share of the reduced array, by rank, the first shares one element larger. */
export function reduceScatter<T extends NumericArray>(reducer: NamedReducer, options?: never): Operator<AllReduce<T>> {
  if (!NAMED_REDUCERS.includes(reducer)) throw invalid('the reducer', NAMES, reducer);
  return operatorOf('reduceScatter', refuse(options), reducer);
}

/** Rank r gets the values of ranks 0 to r combined, in rank order. */
export function scan<T>(reducer: Reducer<T>, options?: OperatorOptions<T>): Operator<AllReduce<T>> {
  return operatorOf('scan', options, checkReducer(reducer, options));
}

/** As `scan`, but without the member's own value, so rank 0 gets undefined. */
export function exclusiveScan<T>(reducer: Reducer<T>, options?: OperatorOptions<T>): Operator<ExclusiveScan<T>> {
  return operatorOf('exclusiveScan', options, checkReducer(reducer, options));
}

/** Every member gets every member's value, by rank. */
export function allGather<T>(options?: OperatorOptions<T>): Operator<AllGather<T>> {
  return operatorOf('allGather', options);
}

/** Each member sends a value of its own to each rank. */
export function allToAll<T>(options?: OperatorOptions<T>): Operator<AllToAll<T>> {
  return operatorOf('allToAll', options);
}

/** Ordered messages between any two members. No other member takes part. */
export function channel<T>(options?: OperatorOptions<T>): Operator<Channel<T>> {
  return operatorOf('channel', options);
}

/** No member's call resolves until all have called. */
export function barrier(options?: never): Operator<Barrier> {
  return operatorOf('barrier', refuse(options));
}

const NAMES = "'sum', 'product', 'min' or 'max'";

/** A job's types are not checked when it runs, and a `topology` here would have no effect. */
function refuse(options: unknown): undefined {
  if (options !== undefined) throw invalid('the options', 'left out, since this operator takes none', options);
}

function checkReducer<T>(reducer: Reducer<T>, options: OperatorOptions<T> | undefined): Operator['reducer'] {
  if (typeof reducer === 'function') return reducer as Operator['reducer'];
  if (!NAMED_REDUCERS.includes(reducer)) throw invalid('the reducer', `a function, ${NAMES}`, reducer);
  if (options?.codec) throw invalid('the reducer', 'a function when there is a codec', reducer);
  return reducer;
}

function operatorOf<T, Handle>(
  kind: OperatorKind,
  options: OperatorOptions<T> = {},
  reducer?: Operator['reducer'],
): Operator<Handle> {
  checkOptionNames(options, ['topology', 'codec']);
  const { topology = 'auto', codec } = options;
  if (typeof topology === 'object' && topology !== null) {
    checkOptionNames(topology, ['fanOut'], "a topology's options");
    checkInteger('fanOut', topology.fanOut, 1);
  } else if (!['auto', 'flat', 'chain'].includes(topology)) {
    throw invalid('topology', "'auto', 'flat', 'chain' or { fanOut }", topology);
  }
  const isCodec =
    typeof codec?.id === 'string' && typeof codec.encode === 'function' && typeof codec.decode === 'function';
  if (codec !== undefined && !isCodec) throw invalid('codec', 'an object with an id, encode and decode', codec);
  return Object.freeze({ kind, topology, codec, reducer }) as Operator<Handle>;
}
