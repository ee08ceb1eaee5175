import type { DriverMove, JobBoot } from '@shoal/task';
import type { Link } from '@shoal/wire';
import type { EvaluatorRequest } from '../types.ts';

export type Isolation = 'process' | 'thread' | 'inline';

/** How an evaluator ended. */
export interface Exit {
  /** Follows the evaluator's name: "exited with code 1". */
  readonly reason: string;
  readonly clean: boolean;
  /** Its links will not close by themselves, because its host is out of reach. */
  readonly silent?: boolean;
}

export interface LaunchEvents {
  exit(evaluatorId: string, exit: Exit): void;
  /** A line that a task or an evaluator printed. */
  output(label: string, line: string): void;
}

export interface RuntimeContext extends LaunchEvents {
  readonly boot: JobBoot;
  readonly isolation: Isolation;
  /** Takes the control link of an evaluator that does not dial. */
  accept(link: Link): void;
}

/** A runtime at work for one job. */
export interface Provider {
  /** Starts evaluators, which then dial the driver. */
  launch(evaluatorIds: readonly string[], request: EvaluatorRequest): Promise<void>;
  /** Always leads to one `exit`, also for an evaluator that has not started or never will. */
  kill(evaluatorId: string): void;
  /**
   * A restarted driver listens somewhere else. Tells the evaluators that run, and starts later ones with that address:
   * `Launcher.redirect` does both. A host of '' is for the provider to fill in.
   */
  redirect?(move: DriverMove): void;
  /** Called once every evaluator has exited. */
  close(): Promise<void>;
}

/** Where evaluators come from. Made by `local()` (the default) and `hosts()`. */
export interface Runtime {
  /** Whether evaluators may be on other hosts, so that the driver must listen beyond loopback, with TLS. */
  readonly exposed: boolean;
  open(context: RuntimeContext): Promise<Provider>;
}

export const NEVER_STARTED: Exit = { reason: 'never started', clean: false };
