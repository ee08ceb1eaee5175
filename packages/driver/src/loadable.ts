import type { CallOptions } from '@shoal/base';
import type { LongStep } from '@shoal/task';
import type { Settings } from './options.ts';
import type { Driver, Evaluator, EvaluatorRequest } from './types.ts';

/** Registered, because a job may import another copy of Shoal than the one that runs it. */
export const LOAD: unique symbol = Symbol.for('shoal.load');

/**
 * What a loaded definition needs to run daemons: evaluators whose tasks recover by themselves and end with their
 * driver. The job does not wait for those tasks, hear their events or fail with them, and their waits are no stalls.
 */
export interface LoadContext {
  readonly settings: Pick<Settings, 'logger' | 'stallMs' | 'isolation' | 'graceMs'>;
  readonly groups: Driver['groups'];
  /** The driver has begun to close. */
  readonly closed: boolean;
  /** Like `driver.allocate`, for daemons. */
  allocate(request: EvaluatorRequest & CallOptions): Promise<Evaluator[]>;
  /** Whether `submit` would accept a task. */
  isFree(evaluator: Evaluator): boolean;
  /** Hears repeatedly of a marked step that has lasted for the grace time. It replaces any earlier listener. */
  onLongStep(evaluator: Evaluator, listener: (step: LongStep) => void): void;
  /** Abandons its task, and resolves once it is gone. Never rejects. */
  release(evaluator: Evaluator, reason: string): Promise<void>;
}

/** A definition that `driver.load` takes. It brings the code that loads it, so the driver needs to know none. */
export interface Loadable {
  [LOAD](driver: Driver, context: LoadContext, ...args: never[]): Promise<unknown>;
}
