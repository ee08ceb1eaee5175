/**
 * `shoal run --ui` serves the dashboard, and runs the same command line in a child process. So the page outlives the
 * job, however that ends, and a restart begins with nothing left of the last run. The two talk over Node's IPC channel.
 */
import type { JobSnapshot } from '@shoal/status';

/** Set for the child. */
export const CHILD_VARIABLE = 'SHOAL_DASHBOARD_CHILD';

export type Progress = Pick<JobSnapshot, 'state' | 'waiting' | 'stopping' | 'status'>;
export type Outcome = Pick<JobSnapshot, 'state' | 'result' | 'error'>;

/** The tag is `shoal` and not `type`, since the job's own code may use the channel too. */
export type FromChild =
  | { readonly shoal: 'log'; readonly source: string; readonly text: string }
  | { readonly shoal: 'progress'; readonly progress: Progress }
  /** A later one replaces it, as when a service fails to stop after the result. */
  | { readonly shoal: 'outcome'; readonly outcome: Outcome }
  /** The job's own option, once the job is loaded. */
  | { readonly shoal: 'grace'; readonly graceMs: number }
  /** It has heard of an interrupt, and is closing the job. */
  | { readonly shoal: 'interrupted' };

export interface ToChild {
  readonly shoal: 'interrupt';
  readonly exitCode: number;
}
