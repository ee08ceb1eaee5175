import { setImmediate as nextTurn } from 'node:timers/promises';
import PQueue from 'p-queue';
import { type Packed, unpack } from '../packing.ts';
import { splitParcel } from '../parcel.ts';
import type { Share, Steps } from '../protocol.ts';
import { stepFailure } from './user-code.ts';

/** Enough to hide the latency of a disk or a network, without a file handle for each of a thousand partitions. */
const LOADS_AT_ONCE = 4;

/** What a member holds of one generation. */
export interface Holding {
  readonly total: number;
  readonly indices: readonly number[];
  readonly data: readonly unknown[];
}

interface Stock {
  readonly queue: PQueue;
  readonly loads: Map<number, Promise<unknown>>;
  holding?: Holding;
}

/** An evaluator's partitions. It is a service, so they and the loads under way outlast a group that breaks. */
export class Shelf {
  private readonly stocks = new Map<number, Stock>();

  /** Loads what is missing of `share`. `onLoaded` counts the rest too. */
  async hold(share: Share, steps: Steps, onLoaded: () => void): Promise<void> {
    const { generation, total, indices } = share;
    const specs = splitParcel(share.specs);
    const stock: Stock = this.stocks.get(generation) ?? {
      queue: new PQueue({ concurrency: LOADS_AT_ONCE }),
      loads: new Map(),
    };
    this.stocks.set(generation, stock);
    const data = await Promise.all(
      indices.map(async (index, at) => {
        const loading = stock.loads.get(index) ?? stock.queue.add(() => load(steps, index, specs[at], onLoaded));
        if (stock.loads.has(index)) loading.then(onLoaded, () => {});
        stock.loads.set(index, loading);
        return loading;
      }),
    );
    stock.holding = { total, indices, data };
  }

  holding(generation: number): Holding {
    return this.stocks.get(generation)?.holding as Holding;
  }

  /** Calls that are under way keep their holding until they end. */
  drop(isUnwanted: (generation: number) => boolean): void {
    for (const [generation, { queue }] of this.stocks) {
      if (!isUnwanted(generation)) continue;
      queue.clear();
      this.stocks.delete(generation);
    }
  }
}

async function load(steps: Steps, index: number, spec: Packed, onLoaded: () => void): Promise<unknown> {
  // Calls get their turn during a reload, even if `load` never awaits.
  await nextTurn();
  try {
    const data = await steps.load(unpack(spec));
    onLoaded();
    return data;
  } catch (cause) {
    throw stepFailure(`load of partition ${index}`, cause);
  }
}
