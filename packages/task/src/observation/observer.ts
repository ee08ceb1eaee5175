import type { CallQueue } from '../groups/call-queue.ts';
import type { EventLoopPacer } from '../groups/pacer.ts';
import type { QueueOwner } from '../groups/queue-owner.ts';
import { CallMeter } from './call-meter.ts';
import { hostClock } from './clock.ts';
import type { ObservationOrder, ObservationReport, SpanReceipt } from './reports.ts';
import { SpanRecorder } from './span-recorder.ts';

export interface ObserverPorts {
  readonly pacer: EventLoopPacer;
  /** Whether the driver is there. */
  connected(): boolean;
  send(report: ObservationReport): void;
}

/** Reports on the calls of an evaluator's tasks, once the driver has asked. Until then no call has a meter. */
export class Observer {
  private queues: CallQueue[] = [];
  private now: (() => number) | undefined;
  private recorder: SpanRecorder | undefined;
  private timer: NodeJS.Timeout | undefined;
  private reportedAt = 0;

  constructor(private readonly ports: ObserverPorts) {}

  handle(order: ObservationOrder | SpanReceipt): void {
    if (order.type === 'spansWritten') {
      this.recorder?.written(order.time);
      return;
    }
    const { pacer, send, connected } = this.ports;
    this.now ??= hostClock();
    if (order.traceFrom !== undefined) {
      this.recorder ??= new SpanRecorder(order.traceFrom, this.now, pacer, send);
      this.recorder.flush(true);
    }
    for (const queue of this.queues) this.attach(queue);
    this.stop();
    this.timer = setInterval(() => connected() && this.report(), order.intervalMs).unref();
  }

  /** The running task has a new queue. */
  add(queue: CallQueue): void {
    if (this.queues.push(queue) === 1) this.reportedAt = performance.now();
    this.attach(queue);
  }

  /** The task has moved on to a new epoch of the group, and the queues of the last are done with. */
  retire(membership: QueueOwner): void {
    if (this.now) this.report();
    this.queues = this.queues.filter((queue) => queue.membership !== membership);
  }

  /** Call it before the driver hears of the task's end. */
  taskEnded(): void {
    for (const { meter } of this.queues) meter?.close();
    if (this.now) this.report();
    this.queues = [];
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private attach(queue: CallQueue): void {
    if (this.now) queue.meter ??= new CallMeter(queue, this.now, this.recorder);
  }

  private report(): void {
    if (this.queues.length === 0) return;
    const now = performance.now();
    const ms = now - this.reportedAt;
    const taken = this.queues.map(({ meter }) => (meter as CallMeter).take());
    const waitedMs = taken.reduce((total, queue) => total + queue.waitedMs, 0);
    const operators = taken.flatMap(({ activity }) => activity ?? []);
    this.reportedAt = now;
    this.ports.send({ type: 'activity', ms, waitedMs: Math.min(ms, waitedMs), operators });
    this.recorder?.flush();
  }
}
