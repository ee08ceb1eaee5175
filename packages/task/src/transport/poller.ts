import { CoreBalancer } from './core-balancer.ts';
import { LoopPoller } from './loop-poller.ts';
import type { PositionWatch } from './ring.ts';
import type { RingReader } from './ring-reader.ts';
import { SpinBackoff, type WaitMode } from './spin-policy.ts';
import { yieldCore } from './yield-core.ts';

/** A lane with a call under way. */
export interface PolledLane {
  readonly waitMode: WaitMode;
  readonly isRunning: boolean;
  /** It needs a frame or a credit that may be behind any ring's next frame. */
  readonly needsAnyRing: boolean;
  /** It needs something that only the event loop can bring. */
  readonly needsEvent: boolean;
  /** Returns whether any bytes moved. */
  poll(): boolean;
}

export interface BlockedPipe {
  readonly room: PositionWatch;
  /** Resumes its writers if there is room, and returns whether there was. */
  retry(): boolean;
  askForRoom(): void;
}

/** A yield that nobody takes keeps the scheduler from moving a waiting member to this core, so there is a limit. */
const MAX_CROWDED_YIELDS = 400;
/** A member with a core of its own offers it after this many empty polls, in case the peer was put on the same one. */
const SPINS_BEFORE_YIELD = 128;
/** Most waits end before the clock is first read. */
const YIELDS_PER_CLOCK = 8;
const NEXT_MICROTASK = Promise.resolve();

/**
 * The one way in which an evaluator waits for its peers. It polls while an answer is likely to come soon, and then
 * asks to be woken and leaves the thread to the event loop. With no call pending it does neither.
 */
export class Poller {
  private settledCalls = 0;
  private lanes: PolledLane[] = [];
  private readers: RingReader[] = [];
  private blocked: BlockedPipe[] = [];
  /** The positions of all those. */
  private readonly watches: PositionWatch[] = [];
  private readonly backoff = new SpinBackoff();
  private readonly balancer = new CoreBalancer();
  private readonly sockets: LoopPoller;
  private isScheduled = false;
  private isTickDue = false;
  private isAsleep = false;

  /** `spinMs` is how long it polls with nothing moving. */
  constructor(private readonly spinMs: number) {
    this.sockets = new LoopPoller(spinMs);
  }

  add(lane: PolledLane): void {
    this.lanes.push(lane);
  }

  remove(lane: PolledLane): void {
    removeFrom(this.lanes, lane);
  }

  addReader(reader: RingReader): void {
    this.readers.push(reader);
    this.watches.push(reader.news);
    this.wake();
  }

  removeReader(reader: RingReader): void {
    removeFrom(this.readers, reader);
    removeFrom(this.watches, reader.news);
    reader.close();
  }

  block(pipe: BlockedPipe): void {
    if (!this.blocked.includes(pipe)) {
      this.blocked.push(pipe);
      this.watches.push(pipe.room);
    }
    // A socket's frame or a timer may have set the writer going, and then nothing is polling.
    this.resumeLater();
  }

  unblock(pipe: BlockedPipe): void {
    removeFrom(this.blocked, pipe);
    removeFrom(this.watches, pipe.room);
  }

  /** Polls, within the call, for a lane that is not among the pending ones yet. Finishing so saves capturing its input. */
  linger(lane: PolledLane, idleMs: number): void {
    if (this.spinMs === 0 || !pollsRings(lane)) return;
    this.lanes.push(lane);
    this.spin(lane, Math.min(idleMs, this.spinMs), true);
    removeFrom(this.lanes, lane);
    // Polling has withdrawn the request to be woken, on which other calls depend.
    if (this.lanes.length > 0) this.resumeLater();
  }

  /** A caller has begun to wait. Polling starts once the task has made all the calls of its current run. */
  resumeSoon(lane: PolledLane): void {
    if (lane.waitMode === 'turn' || (lane.waitMode === 'spin' && lane.needsEvent)) this.sockets.expect();
    if (this.isScheduled || this.readers.length + this.blocked.length === 0) return;
    this.isScheduled = true;
    NEXT_MICROTASK.then(this.resume);
  }

  /** Calls are pending, but the task may have more to do first. */
  resumeLater(): void {
    if (this.isTickDue || this.readers.length + this.blocked.length === 0) return;
    this.isTickDue = true;
    process.nextTick(this.resumeInTick);
  }

  /** Returns true once a frame has come, or a blocked pipe or `room` has been read from, and false after `idleMs`. */
  awaitNews(mode: WaitMode, idleMs: number, room?: PositionWatch): boolean {
    const { watches } = this;
    if (room !== undefined) watches.push(room);
    const isMet = hasNews(watches, mode === 'spin' ? SPINS_BEFORE_YIELD : 1) || this.yieldUntilNews(mode, idleMs);
    if (room !== undefined) watches.pop();
    return isMet;
  }

  /** Passes on the credits that are next in their rings. Returns whether there were any. */
  takeCredits(): boolean {
    let any = false;
    for (let index = 0; index < this.readers.length; index++) while (this.readers[index].forwardCredit()) any = true;
    return any;
  }

  /** Passes on every frame that is in a ring. */
  drainRings(): void {
    for (const reader of [...this.readers]) reader.drain();
  }

  /** A peer has written a frame, made room, or needs room. */
  wake(): void {
    for (const reader of [...this.readers]) reader.makeRoom();
    this.resumeUnlessScheduled();
  }

  /** A call that had to wait has settled. */
  settled(): void {
    this.settledCalls++;
    this.sockets.arrived();
  }

  private readonly resumeInTick = (): void => {
    this.isTickDue = false;
    this.resumeUnlessScheduled();
  };

  private readonly resumeUnlessScheduled = (): void => {
    if (!this.isScheduled) this.resume();
  };

  private readonly resume = (): void => {
    this.isScheduled = false;
    if (this.lanes.length + this.blocked.length === 0) return;
    const { settledCalls } = this;
    this.poll();
    const lane = this.settledCalls === settledCalls ? this.laneWorthPolling() : undefined;
    if (lane) {
      if (this.spin(lane, this.spinMs, false)) this.backoff.succeeded();
      else this.backoff.failed();
    }
    if (this.settledCalls === settledCalls) this.sleep();
    else if (this.lanes.length + this.blocked.length > 0) this.resumeLater();
  };

  private yieldUntilNews(mode: WaitMode, idleMs: number): boolean {
    let deadline = Number.POSITIVE_INFINITY;
    for (let yields = 1; mode === 'spin' || yields <= MAX_CROWDED_YIELDS; yields++) {
      yieldCore();
      if (hasNews(this.watches, 1)) {
        this.balancer.yielded(this.readers);
        return true;
      }
      if (yields % YIELDS_PER_CLOCK !== 0) continue;
      const now = performance.now();
      if (now > deadline) break;
      deadline = Math.min(deadline, now + idleMs);
    }
    return false;
  }

  private laneWorthPolling(): PolledLane | undefined {
    const { lanes } = this;
    for (let index = lanes.length - 1; index >= 0 && this.spinMs > 0; index--) {
      const lane = lanes[index];
      if (pollsRings(lane)) return this.backoff.allowsPolling() ? lane : undefined;
    }
    return undefined;
  }

  /** Returns true once the lane has finished or, unless `alone`, any call has. False after `idleMs` without progress. */
  private spin(lane: PolledLane, idleMs: number, alone: boolean): boolean {
    if (this.isAsleep) this.setAsleep(false);
    const { settledCalls } = this;
    while (lane.isRunning && (alone || this.settledCalls === settledCalls)) {
      if (!this.poll() && !this.awaitNews(lane.waitMode, idleMs)) return false;
    }
    return true;
  }

  /** Gives each pending lane and blocked pipe one turn. The lists may change meanwhile, which only defers a turn. */
  private poll(): boolean {
    const { lanes, blocked, readers } = this;
    let moved = false;
    let needsAnyRing = false;
    for (let index = 0; index < blocked.length; index++) if (blocked[index].retry()) moved = true;
    for (let index = 0; index < lanes.length; index++) {
      const lane = lanes[index];
      if (lane.poll()) moved = true;
      else if (lane.needsAnyRing) needsAnyRing = true;
    }
    if (!needsAnyRing) return moved;
    for (let index = 0; index < readers.length; index++) if (readers[index].forwardNext()) moved = true;
    return moved;
  }

  private sleep(): void {
    this.setAsleep(true);
    this.drainRings();
    // A pipe that blocks again in this loop comes back through `resumeLater`.
    for (const pipe of [...this.blocked]) {
      pipe.askForRoom();
      pipe.retry();
    }
  }

  private setAsleep(asleep: boolean): void {
    this.isAsleep = asleep;
    for (const reader of this.readers) reader.setAsleep(asleep);
  }
}

/** The only loop that is hot while a member waits. Whatever it called would be compiled with it. */
function hasNews(watches: readonly PositionWatch[], polls: number): boolean {
  let hasMoved = false;
  for (let poll = 0; poll < polls && !hasMoved; poll++) {
    for (let index = 0; index < watches.length; index++) hasMoved = watches[index].hasMoved() || hasMoved;
  }
  return hasMoved;
}

function pollsRings({ waitMode, needsEvent }: PolledLane): boolean {
  return (waitMode === 'spin' || waitMode === 'yield') && !needsEvent;
}

/** Order does not matter, so the last item takes its place. */
function removeFrom<T>(items: T[], item: T): void {
  const index = items.lastIndexOf(item);
  if (index < 0) return;
  const last = items.pop() as T;
  if (index < items.length) items[index] = last;
}
