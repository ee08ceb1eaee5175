/**
 * A thread that computes cannot say what it is computing. So it writes a label for each step to shared memory, and the
 * thread that holds the lifeline tells the driver of a step that lasts longer than the grace time.
 */

/** A step that is still running. Two reports with one `serial` are of the same step. */
export interface LongStep {
  readonly label: number;
  readonly serial: number;
}

/** The label of a thread that is in no step. */
export const NO_STEP = 0;

const LABEL = 0;
const SERIAL = 1;
const POLLS_PER_GRACE = 10;
const POLL_MS = { least: 25, most: 1000 };

// Global, because a job may import another copy of Shoal than the one that runs it.
const SHARE = Symbol.for('shoal.shareStepMarker');
const globals = globalThis as { [SHARE]?: (memory: SharedArrayBuffer) => void };

/** Says how this thread's marker gets to the thread that watches it. An inline evaluator has no such thread. */
export function onStepMarker(share: (memory: SharedArrayBuffer) => void): void {
  globals[SHARE] = share;
}

/** Make one for each evaluator at most. */
export class StepMarker {
  private readonly cells = new Float64Array(new SharedArrayBuffer(2 * Float64Array.BYTES_PER_ELEMENT));

  constructor() {
    globals[SHARE]?.(this.cells.buffer);
  }

  /** Ends the step before, even one with the same label. */
  mark(label: number): void {
    this.cells[SERIAL]++;
    this.cells[LABEL] = label;
  }
}

/**
 * Calls `report` again and again while a step is overlong, one call at a time. Its argument reads the step afresh.
 * Returns a function that ends the watch.
 */
export function watchSteps(
  memory: SharedArrayBuffer,
  graceMs: number,
  report: (current: () => LongStep | undefined) => Promise<void>,
): () => void {
  const cells = new Float64Array(memory);
  let seen = { serial: 0, since: performance.now() };
  let reporting = false;
  const current = (): LongStep | undefined => {
    const [label, serial] = cells;
    if (serial !== seen.serial) seen = { serial, since: performance.now() };
    return label !== NO_STEP && performance.now() - seen.since >= graceMs ? { label, serial } : undefined;
  };
  const poll = async (): Promise<void> => {
    if (!current() || reporting) return;
    reporting = true;
    // A driver that cannot be reached has ended, and its evaluators will too.
    await report(current).catch(() => {});
    reporting = false;
  };
  const timer = setInterval(poll, Math.min(Math.max(graceMs / POLLS_PER_GRACE, POLL_MS.least), POLL_MS.most));
  return () => clearInterval(timer);
}
