import type { JobEnding, JobState } from '@shoal/status';
import type { ErrorRecord } from '@shoal/wire';
import type { EvaluatorSetup } from '../../protocol/schemas.ts';
import type { JobSettings } from '../../protocol/views.ts';
import type { Allocator } from '../../scheduling/allocator.ts';
import type { ProcessTable } from '../process-table.ts';
import type { Records } from '../records.ts';
import type { WorkerRegistry } from '../worker-registry.ts';

export const JOB_PREFIX = 'job/';

/** For a job whose driver is the user's own process. */
export interface Attachment {
  readonly setup: EvaluatorSetup;
  readonly failoverMs: number;
}

/** What the master keeps of a job, live or ended. */
export interface JobRecord {
  readonly id: string;
  readonly principal: string;
  settings: JobSettings;
  readonly submittedAt: number;
  /** Admits the job's own driver to its supervisor, and nothing else. The name is part of the stored format. */
  readonly keeperToken: string;
  readonly attachment?: Attachment;
  state: JobState;
  runs: number;
  /** How the latest driver died. */
  lastDeath?: string;
  killedBy?: string;
  /** Its attached driver has closed, so it ends as 'closed' under whichever master sees the last evaluator go. */
  unsubscribed?: boolean;
  endedAt?: number;
  error?: ErrorRecord;
}

export interface Ending {
  readonly state: JobEnding['state'];
  readonly error?: ErrorRecord;
  readonly json?: string;
}

/** The parts of the master that a live job uses. */
export interface JobServices {
  readonly records: Records;
  readonly allocator: Allocator;
  readonly processes: ProcessTable;
  readonly workers: WorkerRegistry;
  /** Whether workers may be on other hosts. */
  readonly exposed: boolean;
  /** Adds a line of the master's to the job's log. */
  note(jobId: string, text: string): void;
  /** Nothing of the job runs any more. */
  ended(jobId: string, ending: Ending): void;
}

/** The prefix of the keys that are needed only while the job is live. */
export function livePrefix(jobId: string): string {
  return `live/${jobId}/`;
}
