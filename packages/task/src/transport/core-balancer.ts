import { availableParallelism } from 'node:os';
import { type Libc, loadLibc } from './libc.ts';

/** A thread does not need koffi otherwise, so only one that waits often loads it. */
const YIELDS_BEFORE_LOADING = 64;
/** Both members see that they share a core, and only one of them should leave. */
const MOVE_CHANCE = 1 / 8;
const MIN_PAUSE_MS = 0.5;
const MAX_PAUSE_MS = 1000;
const MASK_BYTES = 128;

/** Where this thread last waited, or -1. Each frame in a ring carries its writer's. */
export const lastCore = { number: -1 };

/**
 * Linux tends to wake a member on its waker's core, and then leaves both there for tens of milliseconds while another
 * core idles: threads that poll always look cache-hot. So a member that finds its core crowded moves itself. It is not
 * pinned, which would bind the task's own threads and children, and would not suit a host that runs other jobs too.
 */
export class CoreBalancer {
  private yields = 0;
  private libc: Libc | undefined = undefined;
  private cores = 0;
  private movedAt = 0;
  private pauseMs = MIN_PAUSE_MS;

  /** A wait has yielded its core, and has ended. `peers` give the core of their last frame. */
  yielded(peers: readonly { readonly writerCore: number }[]): void {
    if (this.yields < YIELDS_BEFORE_LOADING && ++this.yields === YIELDS_BEFORE_LOADING) {
      this.libc = loadLibc();
      this.cores = availableParallelism();
    }
    if (this.libc === undefined) return;
    const core = this.libc.getCpu();
    lastCore.number = core;
    let neighbours = 0;
    for (let index = 0; index < peers.length; index++) neighbours += peers[index].writerCore === core ? 1 : 0;
    if (neighbours * this.cores > peers.length && Math.random() < MOVE_CHANCE) this.leave(this.libc, core);
  }

  /** Moves that keep being undone mean that the other cores are busy, so they become rarer. */
  private leave(libc: Libc, core: number): void {
    const idleMs = performance.now() - this.movedAt;
    if (idleMs < this.pauseMs || core < 0) return;
    this.movedAt += idleMs;
    this.pauseMs = idleMs < 2 * this.pauseMs ? Math.min(2 * this.pauseMs, MAX_PAUSE_MS) : MIN_PAUSE_MS;
    const allowed = new Uint8Array(MASK_BYTES);
    if (libc.getAffinity(0, MASK_BYTES, allowed) !== 0) return;
    const others = allowed.with(core >> 3, allowed[core >> 3] & ~(1 << (core & 7)));
    if (libc.setAffinity(0, MASK_BYTES, others) === 0) libc.setAffinity(0, MASK_BYTES, allowed);
    lastCore.number = libc.getCpu();
  }
}
