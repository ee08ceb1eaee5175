import { BroadcastChannel } from 'node:worker_threads';
import { accountFor } from '../values/shared-memory.ts';
import { FrameHead, type FrameSink, type Pipe } from './pipe.ts';
import { CORES, PollingHabit } from './polling.ts';
import { Ring } from './ring.ts';
import { RingPipe } from './ring-pipe.ts';
import type { Switchboard } from './switchboard.ts';

/** A thread's first rings are large. One that talks to hundreds of others gets small ones after that. */
const LARGE_RINGS = 8;
const LARGE_RING_BYTES = 2 * 2 ** 20;
const SMALL_RING_BYTES = 2 ** 16;
const SEGMENT_BYTES = 128 * 1024;
/**
 * How long a waiting call may hold the event loop. It spins only while there are cores to spare, and otherwise offers
 * its core to other threads: a sleep costs whoever must end it ten times as much.
 */
const HOLD_MS = 2;
/** Beyond this, threads that poll would mostly be offering the cores to each other. */
const MAX_POLLERS_PER_CORE = 4;
/** A scheduler that is fair gives even a thread that yields its share of the core, so longer waits block. */
const YIELD_MS = 0.04;
const SPINS_BEFORE_YIELD = 64;
const TURNS_PER_CLOCK_READ = 8;
/** How long frames may lie unread while no call waits. Asking to be woken for each costs their sender a system call. */
const REST_MS = 1;
const NEXT_MICROTASK = Promise.resolve();

interface RingOffer {
  readonly from: number;
  readonly memory: SharedArrayBuffer;
}

/** One thread's rings to and from the other threads of its process, and the ways that it waits for them. */
export class ThreadExchange {
  private readonly pipes = new Map<number, RingPipe>();
  private readonly blocked = new Set<RingPipe>();
  private incoming: { readonly from: number; readonly ring: Ring }[] = [];
  private readonly mailbox: BroadcastChannel;
  private readonly head = new FrameHead();
  private readonly habit = new PollingHabit();
  private holding = false;
  private listening = false;
  private reviewDue = false;
  /** The event loop has found frames that no polling call had taken, so more may follow in the same way. */
  private wasNeeded = false;
  private rest: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    private readonly thread: number,
    private readonly switchboard: Switchboard,
    private readonly sink: FrameSink,
    private readonly segmentBytes: number,
    private readonly counter: { readonly settledCalls: number; readonly pendingCalls: number },
  ) {
    this.mailbox = new BroadcastChannel(mailboxOf(thread));
    this.mailbox.onmessage = (event) => {
      const { from, memory } = (event as { data: RingOffer }).data;
      this.dropDeadThreads();
      this.incoming.push({ from, ring: new Ring(accountFor(memory)) });
      this.work();
    };
    this.listen();
  }

  pipeTo(thread: number): Pipe {
    const known = this.pipes.get(thread);
    if (known) return known;
    this.dropDeadThreads();
    const capacity = this.pipes.size < LARGE_RINGS ? LARGE_RING_BYTES : SMALL_RING_BYTES;
    const memory = accountFor(Ring.allocate(capacity));
    const mailbox = new BroadcastChannel(mailboxOf(thread));
    mailbox.postMessage({ from: this.thread, memory } satisfies RingOffer);
    mailbox.close();
    const segmentBytes = Math.min(this.segmentBytes, SEGMENT_BYTES, capacity / 4);
    const pipe = new RingPipe(new Ring(memory), segmentBytes, thread, this.switchboard, this.blocked);
    this.pipes.set(thread, pipe);
    return pipe;
  }

  /** Stops as soon as the call has settled: frames that nobody waits for yet would have to be copied out. */
  poll(call: { readonly settled: boolean }): void {
    for (let turns = LARGE_RING_BYTES / SEGMENT_BYTES; turns > 0 && !call.settled && this.turn(); turns--);
    if (!call.settled && !this.listening) this.scheduleReview();
  }

  /** Waits for some call to settle, briefly, once the task has made all the calls of its current run. */
  hold(): void {
    if (this.holding || this.switchboard.threadCount > MAX_POLLERS_PER_CORE * CORES || !this.habit.shouldPoll()) return;
    this.holding = true;
    NEXT_MICROTASK.then(this.holdNow);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.rest);
    this.mailbox.close();
    for (const pipe of this.pipes.values()) pipe.close();
  }

  private readonly holdNow = (): void => {
    this.holding = false;
    const { counter } = this;
    const settledBefore = counter.settledCalls;
    const crowded = this.switchboard.threadCount > CORES;
    const start = performance.now();
    let now = start;
    let turnsWithWork = 0;
    let idleSince: number | undefined;
    for (let turns = 1; counter.settledCalls === settledBefore && now - start < HOLD_MS; turns++) {
      const worked = this.turn();
      const yields = !worked && (crowded || this.habit.sharesCore || turns > SPINS_BEFORE_YIELD);
      if (worked) turnsWithWork++;
      if (yields) now = this.habit.offerCore(now);
      else if (turns % TURNS_PER_CLOCK_READ === 0) now = performance.now();
      idleSince = yields ? (idleSince ?? now) : undefined;
      if (crowded && now - (idleSince ?? now) > YIELD_MS)
        this.switchboard.block(this.thread, start + HOLD_MS - now, this.hasWork);
    }
    // A large transfer outlasts a hold too, but not in vain.
    if (now - start < HOLD_MS || turnsWithWork > TURNS_PER_CLOCK_READ) this.habit.paidOff();
    else this.habit.wasInVain();
  };

  /** Takes one frame from each ring, and retries each blocked pipe that has room. Returns whether there was any. */
  private turn(): boolean {
    let worked = false;
    for (const { from, ring } of this.incoming) {
      if (!ring.readable) continue;
      worked = true;
      if (ring.read(this.head, this.sink)) this.switchboard.wake(from);
    }
    if (this.blocked.size === 0) return worked;
    for (const pipe of [...this.blocked]) {
      if (!pipe.mayRetry) continue;
      worked = true;
      pipe.retry();
    }
    return worked;
  }

  private readonly hasWork = (): boolean =>
    this.incoming.some(({ ring }) => ring.readable) || [...this.blocked].some((pipe) => pipe.mayRetry);

  /** Works from the event loop, until there is nothing left or a task can go on. */
  private readonly work = (): void => {
    const settledBefore = this.counter.settledCalls;
    const deadline = performance.now() + HOLD_MS;
    while (this.counter.settledCalls === settledBefore && this.turn()) {
      this.wasNeeded = true;
      if (performance.now() >= deadline) break;
    }
    this.scheduleReview();
  };

  private scheduleReview(): void {
    if (this.reviewDue) return;
    this.reviewDue = true;
    setImmediate(this.review);
  }

  private readonly review = (): void => {
    this.reviewDue = false;
    const { wasNeeded } = this;
    this.wasNeeded = false;
    if (wasNeeded || this.counter.pendingCalls > 0 || this.hasWork()) this.listen();
    else if (!this.listening) this.rest ??= setTimeout(this.listen, REST_MS);
  };

  private readonly listen = (): void => {
    clearTimeout(this.rest);
    this.rest = undefined;
    if (this.closed) return;
    if (!this.listening) {
      this.listening = true;
      this.switchboard.listen(this.thread).then(() => {
        this.listening = false;
        this.work();
      });
    }
    if (this.hasWork()) this.work();
  };

  private dropDeadThreads(): void {
    const { switchboard } = this;
    this.incoming = this.incoming.filter(({ from, ring }) => switchboard.isAlive(from) || ring.readable);
    for (const [thread, pipe] of this.pipes) {
      if (switchboard.isAlive(thread)) continue;
      pipe.close();
      this.pipes.delete(thread);
    }
  }
}

function mailboxOf(thread: number): string {
  return `shoal thread ${thread}`;
}
