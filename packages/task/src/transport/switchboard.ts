export const MAX_THREADS = 1024;

const CELLS_PER_THREAD = 16;
/** 1 while the thread blocks, and while it has left word for its event loop to be woken. */
const BLOCKED = 0;
const LISTENING = 1;
/** The number of the thread that holds the seat, or 0. */
const HOLDER = 2;
const THREAD_COUNT = MAX_THREADS * CELLS_PER_THREAD;

/**
 * How the threads of one process wake each other. A thread's number is never used twice; its seat is that number
 * modulo MAX_THREADS.
 */
export class Switchboard {
  private readonly cells: Int32Array;
  private lastThread = 0;

  constructor(readonly memory = new SharedArrayBuffer((THREAD_COUNT + 1) * 4)) {
    this.cells = new Int32Array(memory);
  }

  get threadCount(): number {
    return Atomics.load(this.cells, THREAD_COUNT);
  }

  /** For the main thread only. Undefined when all seats are taken. */
  admit(): number | undefined {
    if (this.threadCount === MAX_THREADS) return undefined;
    do this.lastThread++;
    while (Atomics.load(this.cells, seatOf(this.lastThread) + HOLDER) !== 0);
    Atomics.store(this.cells, seatOf(this.lastThread) + HOLDER, this.lastThread);
    Atomics.add(this.cells, THREAD_COUNT, 1);
    return this.lastThread;
  }

  dismiss(thread: number): void {
    Atomics.store(this.cells, seatOf(thread) + HOLDER, 0);
    Atomics.sub(this.cells, THREAD_COUNT, 1);
  }

  isAlive(thread: number): boolean {
    return Atomics.load(this.cells, seatOf(thread) + HOLDER) === thread;
  }

  /** Costs two reads unless the thread is asleep. */
  wake(thread: number): void {
    const { cells } = this;
    const seat = seatOf(thread);
    for (let cell = seat + BLOCKED; cell <= seat + LISTENING; cell++) {
      if (Atomics.load(cells, cell) === 1 && Atomics.exchange(cells, cell, 0) === 1) Atomics.notify(cells, cell);
    }
  }

  /** Blocks until woken or for `timeoutMs`. `hasWork` is checked after saying so, or a wake could be missed. */
  block(thread: number, timeoutMs: number, hasWork: () => boolean): void {
    const cell = seatOf(thread) + BLOCKED;
    Atomics.store(this.cells, cell, 1);
    if (!hasWork()) Atomics.wait(this.cells, cell, 1, timeoutMs);
    Atomics.store(this.cells, cell, 0);
  }

  /** Resolves at the next wake. Look for work after calling this. */
  listen(thread: number): Promise<unknown> {
    const cell = seatOf(thread) + LISTENING;
    Atomics.store(this.cells, cell, 1);
    return Promise.resolve(Atomics.waitAsync(this.cells, cell, 1).value);
  }
}

function seatOf(thread: number): number {
  return (thread % MAX_THREADS) * CELLS_PER_THREAD;
}
