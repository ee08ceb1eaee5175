import { setImmediate as nextTurn } from 'node:timers/promises';
import { getOrInsert, ShoalError } from '@shoal/base';
import PQueue from 'p-queue';
import { splitPayloads } from '../payload-list.ts';
import type { Share, Steps } from '../protocol.ts';
import { type Packed, unpack } from '../values.ts';
import { stepFailure } from './user-code.ts';

/** Enough to hide the latency of a disk or a network, without a file handle for each of a thousand partitions. */
const LOADS_AT_ONCE = 4;

/** The partitions of one generation that a query maps on this member. */
export interface LoadedShare {
  /** How many the query reduces, on all members. */
  readonly total: number;
  readonly indices: readonly number[];
  /** Each one's place among the `total`. */
  readonly positions: readonly number[];
  /** By index. */
  readonly data: ReadonlyMap<number, unknown>;
}

interface CachedGeneration {
  readonly queue: PQueue;
  readonly loads: Map<number, Promise<unknown>>;
  share?: LoadedShare;
}

/** An evaluator's partitions. It is a service, so they and the loads under way outlast a group that breaks. */
export class PartitionCache {
  private readonly generations = new Map<number, CachedGeneration>();

  /** Loads what is missing of `share`. `onLoaded` is also called for each partition that is cached. */
  async load(share: Share, steps: Steps, onLoaded: () => void): Promise<void> {
    const { generation, total, indices, inherited } = share;
    const specs = splitPayloads(share.specs);
    const cached: CachedGeneration = getOrInsert(this.generations, generation, () => ({
      queue: new PQueue({ concurrency: LOADS_AT_ONCE }),
      loads: new Map(),
    }));
    const { queue, loads } = cached;
    const inheritedIndices = new Set(inherited?.indices);
    for (const [at, index] of indices.filter((index) => !inheritedIndices.has(index)).entries()) {
      getOrInsert(loads, index, () => queue.add(() => load(steps, index, specs[at])));
    }
    const earlierLoads = inherited && this.generations.get(inherited.from)?.loads;
    const data = new Map<number, unknown>();
    await Promise.all(
      indices.map(async (index) => {
        const loading = loads.get(index) ?? earlierLoads?.get(index);
        if (!loading) throw new ShoalError('BAD_FRAME', `partition ${index} is not in the generation before`);
        loads.set(index, loading);
        data.set(index, await loading);
        onLoaded();
      }),
    );
    cached.share = { total, indices, positions: indices, data };
  }

  share(generation: number, selection: Uint32Array | undefined): LoadedShare {
    const share = this.generations.get(generation)?.share as LoadedShare;
    return selection ? select(share, selection) : share;
  }

  /** Running queries keep their share until they end. */
  drop(isUnwanted: (generation: number) => boolean): void {
    for (const [generation, { queue }] of this.generations) {
      if (!isUnwanted(generation)) continue;
      queue.clear();
      this.generations.delete(generation);
    }
  }
}

/** A selection is reduced as a data set of only those partitions would be. */
function select(share: LoadedShare, selection: Uint32Array): LoadedShare {
  const indices: number[] = [];
  const positions: number[] = [];
  for (const [position, index] of selection.entries()) {
    if (!share.data.has(index)) continue;
    indices.push(index);
    positions.push(position);
  }
  return { total: selection.length, indices, positions, data: share.data };
}

async function load(steps: Steps, index: number, spec: Packed): Promise<unknown> {
  // Queries get their turn during a reload, even if `load` never awaits.
  await nextTurn();
  try {
    return await steps.load(unpack(spec));
  } catch (cause) {
    throw stepFailure(`load of partition ${index}`, cause);
  }
}
