import { setImmediate as nextTurn } from 'node:timers/promises';
import { ShoalError } from '@shoal/base';
import PQueue from 'p-queue';
import { splitPayloads } from '../payload-list.ts';
import type { Share, Steps } from '../protocol.ts';
import { type Packed, unpack } from '../values.ts';
import { stepFailure } from './user-code.ts';

/** Enough to hide the latency of a disk or a network, without a file handle for each of a thousand partitions. */
const LOADS_AT_ONCE = 4;

/** What a member holds of one generation. */
export interface LoadedShare {
  readonly total: number;
  readonly indices: readonly number[];
  readonly data: readonly unknown[];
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
    const cached: CachedGeneration = this.generations.get(generation) ?? {
      queue: new PQueue({ concurrency: LOADS_AT_ONCE }),
      loads: new Map(),
    };
    this.generations.set(generation, cached);
    const inheritedIndices = new Set(inherited?.indices);
    const inheritedLoads = inherited && this.generations.get(inherited.from)?.loads;
    let specsUsed = 0;
    const loads = indices.map((index) => {
      const spec = inheritedIndices.has(index) ? undefined : specs[specsUsed++];
      if (spec !== undefined && !cached.loads.has(index)) {
        cached.loads.set(
          index,
          cached.queue.add(() => load(steps, index, spec)),
        );
      }
      const loading = spec === undefined ? inheritedLoads?.get(index) : cached.loads.get(index);
      if (!loading) throw new ShoalError('BAD_FRAME', `partition ${index} is not in the generation before`);
      cached.loads.set(index, loading);
      loading.then(onLoaded, () => {});
      return loading;
    });
    const data = await Promise.all(loads);
    cached.share = { total, indices, data };
  }

  share(generation: number): LoadedShare {
    return this.generations.get(generation)?.share as LoadedShare;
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

async function load(steps: Steps, index: number, spec: Packed): Promise<unknown> {
  // Queries get their turn during a reload, even if `load` never awaits.
  await nextTurn();
  try {
    return await steps.load(unpack(spec));
  } catch (cause) {
    throw stepFailure(`load of partition ${index}`, cause);
  }
}
