import type { Evaluator } from '@shoal/driver';
import type { LongStep } from '@shoal/task';
import type { QueryQueue } from './query-queue.ts';

/** Tells a step that nobody wants any more from one that is only slow. The labels are those of `StepTracker`. */
export class Runaways {
  /** For each evaluator, the serial of the last step that was found to be unwanted. */
  private readonly suspects = new WeakMap<Evaluator, number>();

  constructor(private readonly queries: Pick<QueryQueue, 'standingOf'>) {}

  /** Whether the step has outlasted its cancellation by the grace time. With `loading`, a `load` may be what computes. */
  judge(evaluator: Evaluator, { label, serial }: LongStep, loading: boolean): boolean {
    if (label < 0 && loading) return false;
    const standing = this.queries.standingOf((id) => (label > 0 ? id === label : id <= -label));
    if (standing === 'pending') return false;
    // A report may be overtaken by the answer of a step that ended well, so it takes a second one.
    const isConfirmed = this.suspects.get(evaluator) === serial;
    this.suspects.set(evaluator, serial);
    return isConfirmed && standing === 'over';
  }
}
