/** A Map or a WeakMap. */
type Lookup<Key, T> = Pick<Map<Key, T>, 'has' | 'get'> & { set(key: Key, value: T): unknown };

/** `Map.prototype.getOrInsertComputed`, which Node 20 lacks. */
export function getOrInsert<Key, T>(map: Lookup<Key, T>, key: Key, create: () => T): T {
  if (!map.has(key)) map.set(key, create());
  return map.get(key) as T;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) getOrInsert(groups, keyOf(item), () => []).push(item);
  return groups;
}
