import { type Deferred, deferred, heedPauses } from '@shoal/base';

/**
 * An evaluator asks the driver about pauses, and the driver asks the evaluator of the inspected task, which answers
 * only once it runs.
 */
export type PauseMessage = { readonly type: 'askUnpaused' } | { readonly type: 'unpaused'; readonly forMs: number };

/** Where debuggers look by default. */
const USUAL_PORT = 9229;
const TICK_MS = 10;
/** A thread cannot see that it was paused, only that its timer came this late. */
const PAUSE_MS = 100;

/** A data set's tasks have a random part in their ids, which `wanted` may leave out: `data-set-0`. */
export function isInspected(taskId: string | undefined, wanted: string | undefined): boolean {
  return (
    taskId !== undefined && (taskId === wanted || taskId.replace(/^data-set-[0-9a-f]{8}-/, 'data-set-') === wanted)
  );
}

/** An evaluator's part in a job that has an inspected task, whether or not that runs here. */
export class Inspection {
  private answer: Deferred<number> | undefined;
  private ticker: NodeJS.Timeout | undefined;
  private tickedAt = 0;
  private resumedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly boot: { readonly inspectTask?: string; readonly host: string },
    private readonly send: (message: PauseMessage) => void,
  ) {
    heedPauses(() => {
      if (!this.answer) send({ type: 'askUnpaused' });
      this.answer ??= deferred();
      return this.answer.promise;
    });
  }

  /** Blocks until a debugger has attached, if this is the task. */
  taskStarts(taskId: string): void {
    if (!isInspected(taskId, this.boot.inspectTask)) return;
    const inspector = process.getBuiltinModule('node:inspector');
    // Node says so, and opens none, if the port is taken.
    for (const port of [USUAL_PORT, 0]) if (!inspector.url()) inspector.open(port, '127.0.0.1');
    console.error(`waits for a debugger at ${inspector.url()} on ${this.boot.host}`);
    inspector.waitForDebugger();
    this.tickedAt = this.resumedAt = performance.now();
    this.ticker = setInterval(() => this.tick(), TICK_MS).unref();
  }

  /** With a debugger attached, Node would not exit. */
  taskEnded(): void {
    if (!this.ticker) return;
    clearInterval(this.ticker);
    process.getBuiltinModule('node:inspector').close();
    this.tick();
    this.ticker = undefined;
  }

  /** A restarted driver does not know what the last one was asked. */
  reconnected(): void {
    if (this.answer) this.send({ type: 'askUnpaused' });
  }

  hear(message: PauseMessage): void {
    if (message.type === 'askUnpaused') {
      if (this.ticker) this.tick();
      this.send({ type: 'unpaused', forMs: performance.now() - this.resumedAt });
      return;
    }
    this.answer?.resolve(message.forMs);
    this.answer = undefined;
  }

  private tick(): void {
    const now = performance.now();
    if (now - this.tickedAt >= PAUSE_MS) this.resumedAt = now;
    this.tickedAt = now;
  }
}
