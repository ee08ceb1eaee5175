/** How an evaluator on a cluster ended. */
export interface EvaluatorStatus {
  readonly state: 'finished' | 'failed' | 'killed' | 'lost';
  readonly reason:
    | 'exited'
    | 'start-failed'
    | 'kill-requested'
    | 'cancelled'
    | 'worker-lost'
    | 'reconciliation'
    | 'job-ended';
  /** Who saw it end. */
  readonly source: 'evaluator' | 'worker' | 'master';
}

/** How an evaluator ended. */
export interface Exit {
  /** Follows the evaluator's name: "exited with code 1". */
  readonly reason: string;
  readonly clean: boolean;
  /** Its links will not close by themselves, because its host is out of reach. */
  readonly silent?: boolean;
  readonly status?: EvaluatorStatus;
  /** It ended by itself, and not for want of its driver. If it had yet to connect, another would fare no better. */
  readonly ownFault?: boolean;
  /** The first that it wrote to its own stderr, where Node says why it cannot start. */
  readonly stderr?: string;
}

export interface LaunchEvents {
  exit(evaluatorId: string, exit: Exit): void;
  /** A line that a task or an evaluator printed. */
  output(label: string, line: string): void;
}

export const NEVER_STARTED: Exit = { reason: 'never started', clean: false };
