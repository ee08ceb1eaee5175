export const MAX_THREADS = 1024;

const CELLS_PER_THREAD = 16;
/** 1 from a wake-up until the thread has noticed it. */
const WOKEN = 0;
/** The number of the thread that has the row, or 0. */
const HOLDER = 1;

/**
 * The evaluator threads of one process, in shared memory: which are alive, and a futex to wake each. A thread's number is
 * never used twice, and its row is that number modulo MAX_THREADS.
 */
export class ThreadTable {
  private readonly cells: Int32Array;
  private lastThread = 0;
  private count = 0;

  constructor(readonly memory = new SharedArrayBuffer(MAX_THREADS * CELLS_PER_THREAD * 4)) {
    this.cells = new Int32Array(memory);
  }

  /** For the main thread only, as is `remove`. Undefined when the table is full. */
  add(): number | undefined {
    if (this.count === MAX_THREADS) return undefined;
    do this.lastThread++;
    while (Atomics.load(this.cells, rowOf(this.lastThread) + HOLDER) !== 0);
    Atomics.store(this.cells, rowOf(this.lastThread) + HOLDER, this.lastThread);
    this.count++;
    return this.lastThread;
  }

  remove(thread: number): void {
    Atomics.store(this.cells, rowOf(thread) + HOLDER, 0);
    this.count--;
  }

  isAlive(thread: number): boolean {
    return Atomics.load(this.cells, rowOf(thread) + HOLDER) === thread;
  }

  wake(thread: number): void {
    const cell = rowOf(thread) + WOKEN;
    if (Atomics.exchange(this.cells, cell, 1) === 0) Atomics.notify(this.cells, cell);
  }

  /** Resolves, from the event loop, once the thread has been woken since the last time. */
  async woken(thread: number): Promise<void> {
    const cell = rowOf(thread) + WOKEN;
    const { async, value } = Atomics.waitAsync(this.cells, cell, 0);
    await (async ? value : new Promise(setImmediate));
    Atomics.store(this.cells, cell, 0);
  }
}

function rowOf(thread: number): number {
  return (thread % MAX_THREADS) * CELLS_PER_THREAD;
}
