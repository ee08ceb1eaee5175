import {
  checkInteger,
  checkOptionNames,
  getOrInsert,
  invalid,
  listNames,
  normalizeLocation,
  ShoalError,
} from '@shoal/base';
import { LoadTree, NO_SLOT } from './load-tree.ts';
import { type Item, Placer } from './placer.ts';
import { type Area, type EvaluatorSite, Topology } from './topology.ts';

/** One part of a data set, and where it may be loaded. */
export interface Partition<P> {
  /** What `load` receives. */
  readonly spec: P;
  /** A pattern such as `/dc1/*`, which the partition never leaves. Default: anywhere. */
  readonly location?: string;
  /** Hosts that hold a copy. They are preferred, not required. */
  readonly hosts?: readonly string[];
  /** In any one unit. Default: the mean of the sizes given, or 1. */
  readonly size?: number;
}

/** For `assignPartitions`. */
export interface AssignOptions {
  /** For each partition, the evaluator it stays on and weighs on, or `undefined` to have it placed. */
  readonly keep?: readonly (number | undefined)[];
  /** The most partitions on one evaluator, kept ones included. Default: no limit. */
  readonly capacity?: number;
}

const MOST_LISTED = 20;

/** Gives the index of an evaluator for each partition. The same arguments always give the same answer. */
export function assignPartitions(
  partitions: readonly Partition<unknown>[],
  evaluators: readonly EvaluatorSite[],
  options: AssignOptions = {},
): number[] {
  checkOptionNames(options, ['keep', 'capacity']);
  const { keep = [], capacity = Infinity } = options;
  checkPartitions(partitions);
  checkEvaluators(evaluators, capacity);
  const topology = new Topology(evaluators);
  const tree = new LoadTree(topology.evaluatorAt, capacity);
  const usualSize = meanSize(partitions);
  const slots = partitions.map(() => NO_SLOT);
  const waiting = new Map<Area, Item[]>();

  for (const [index, { location = '/', hosts = [], size = usualSize }] of partitions.entries()) {
    const area = topology.areaOf(location);
    const kept = keep[index];
    if (kept !== undefined) {
      const slot = topology.slotOf[kept];
      if (!(area && area.start <= slot && slot < area.end)) {
        throw invalid(`keep[${index}]`, `the index of an evaluator in '${location}'`, kept);
      }
      slots[index] = slot;
      tree.add(slot, size);
    } else if (area) {
      const item = { index, size, area, localSlots: topology.slotsOn(hosts, area), slot: NO_SLOT };
      getOrInsert(waiting, area, () => []).push(item);
    }
  }

  const placer = new Placer(topology, tree);
  for (const [, items] of [...waiting].sort(([a], [b]) => b.depth - a.depth)) placer.fill(items);
  for (const items of waiting.values()) {
    for (const { index, slot } of items) slots[index] = slot;
  }
  if (slots.includes(NO_SLOT)) throw unplaceable(partitions, evaluators, slots, capacity);
  return slots.map((slot) => topology.evaluatorAt[slot]);
}

export function meanSize(partitions: readonly Partition<unknown>[]): number {
  const sized = partitions.filter(({ size }) => size !== undefined);
  return sized.reduce((sum, { size = 0 }) => sum + size / sized.length, 0) || 1;
}

function checkEvaluators(evaluators: readonly EvaluatorSite[], capacity: number): void {
  if (!Array.isArray(evaluators)) throw invalid('evaluators', 'an array', evaluators);
  if (capacity !== Infinity) checkInteger('capacity', capacity, 1);
  for (const [index, evaluator] of evaluators.entries()) {
    if (typeof evaluator?.host !== 'string') throw invalid(`evaluator ${index}`, 'like { host, location }', evaluator);
  }
}

export function checkPartitions(partitions: readonly Partition<unknown>[]): void {
  if (!Array.isArray(partitions)) throw invalid('partitions', 'an array of { spec }', partitions);
  for (const [index, partition] of partitions.entries()) checkPartition(partition, index);
}

export function checkPartition(partition: Partition<unknown>, index: number): void {
  if (typeof partition !== 'object' || !partition) throw invalid(`partition ${index}`, 'like { spec }', partition);
  const { size = 0, hosts = [] } = partition;
  if (!(Number.isFinite(size) && size >= 0)) throw invalid(`the size of partition ${index}`, '0 or more', size);
  if (!Array.isArray(hosts) || hosts.some((host) => typeof host !== 'string')) {
    throw invalid(`the hosts of partition ${index}`, 'an array of names', hosts);
  }
}

function unplaceable(
  partitions: readonly Partition<unknown>[],
  evaluators: readonly EvaluatorSite[],
  slots: readonly number[],
  capacity: number,
): ShoalError {
  const left = partitions.flatMap(({ location = '*' }, i) => (slots[i] === NO_SLOT ? [`${i} (${location})`] : []));
  const locations = [...new Set(evaluators.map(({ location }) => normalizeLocation(location)))].sort();
  const room = capacity === Infinity ? '' : ` with room (capacity ${capacity})`;
  return new ShoalError(
    'UNPLACEABLE',
    `No evaluator${room} is in the location of partition${left.length > 1 ? 's' : ''} ${listNames(left, MOST_LISTED)}. ` +
      `Available locations: ${locations.length > 0 ? listNames(locations, MOST_LISTED) : 'none'}`,
  );
}
