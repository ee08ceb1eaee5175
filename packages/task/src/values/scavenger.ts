/**
 * V8 frees a dropped array only at its next collection, and an array's own bytes bring that hardly any closer. Node 20
 * waits for 32 MiB of them, which outgrows the caches. Node 24 waits for 64 MiB, and then makes a full collection.
 * So an evaluator asks for a scavenge, the cheap collection of young objects, after every few MiB of results.
 */
import { runInNewContext } from 'node:vm';
import { givenFlag, setFlag } from './v8-flags.ts';

const MIN_INTERVAL_BYTES = 6 * 2 ** 20;
/** An array that lives through two scavenges is promoted, and then only a full collection frees it. */
const MIN_INTERVAL_ARRAYS = 4;
/** A task that keeps many young objects makes a scavenge slow. It must stay cheaper than filling the results. */
const INTERVAL_BYTES_PER_MS = 32 * 2 ** 20;

export class Scavenger {
  private allocatedBytes = 0;
  private intervalBytes = MIN_INTERVAL_BYTES;

  /** `scavenge` returns how many milliseconds it took. */
  constructor(private readonly scavenge: () => number = timeScavenge) {}

  beforeAllocating(bytes: number): void {
    this.allocatedBytes += bytes;
    if (this.allocatedBytes < this.intervalBytes || this.allocatedBytes < MIN_INTERVAL_ARRAYS * bytes) return;
    this.allocatedBytes = bytes;
    this.intervalBytes = Math.max(MIN_INTERVAL_BYTES, this.scavenge() * INTERVAL_BYTES_PER_MS);
  }
}

type Collect = (options: { type: 'minor' }) => void;
let collect: Collect | undefined;

function timeScavenge(): number {
  collect ??= loadCollect();
  const start = performance.now();
  collect?.({ type: 'minor' });
  return performance.now() - start;
}

/** Leaves the flag as it was. Undefined if another thread has cleared it meanwhile, and the next try then succeeds. */
function loadCollect(): Collect | undefined {
  const find = (): Collect | undefined => runInNewContext('globalThis')[givenFlag('--expose-gc-as') || 'gc'];
  const exposed = find();
  if (exposed) return exposed;
  if (!setFlag('--expose-gc')) return () => {};
  const loaded = find();
  setFlag('--no-expose-gc');
  return loaded;
}
