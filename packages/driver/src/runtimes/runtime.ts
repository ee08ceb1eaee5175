import type { LaunchEvents } from '@shoal/host';
import type { Watch } from '@shoal/status';
import type { DriverMove, JobBoot } from '@shoal/task';
import type { ErrorRecord, Link } from '@shoal/wire';
import type { EvaluatorRequest, Offer } from '../types.ts';

/** What an evaluator is: a process, a thread of its host's one process, or code in the caller's thread. */
export type Isolation = 'process' | 'thread' | 'inline';

/** With `offer`, the evaluators come out of that offer. */
export type PlacedRequest = EvaluatorRequest & { readonly offer?: { readonly id: string; readonly refuseMs?: number } };

export type OfferCommand =
  | { readonly type: 'subscribe' | 'unsubscribe' }
  | { readonly type: 'decline'; readonly id: string; readonly refuseMs?: number };

export type OfferEvent =
  | ({ readonly type: 'offer'; readonly id: string } & Pick<Offer, 'host' | 'location' | 'cpus' | 'memoryMb'>)
  | { readonly type: 'rescind'; readonly id: string }
  /** Rescinds all earlier offers. */
  | { readonly type: 'reset' }
  /** There will be no more. */
  | { readonly type: 'failed'; readonly error: ErrorRecord };

/** What goes into a job's bundle. */
export interface JobCode {
  /** The URL of the job's file. */
  readonly job?: string;
  /** The URLs of the modules with tasks. Default: those that have defined any by the time the bundle is made. */
  readonly modules?: readonly string[];
  /** As `--include`: files and folders to bring along. */
  readonly include?: readonly string[];
  /** As `--external`: packages that every host has, in a folder on NODE_PATH. */
  readonly external?: readonly string[];
}

export interface RuntimeContext extends LaunchEvents {
  /** What `shoal run` knows of the job's code, for a runtime that sends it elsewhere. */
  readonly code?: JobCode;
  readonly boot: JobBoot;
  readonly isolation: Isolation;
  /** Takes the control link of an evaluator that does not dial. */
  accept(link: Link): void;
  offer(event: OfferEvent): void;
  /** The runtime cannot go on, so the job fails. */
  fail(error: unknown): void;
  /** For a runtime that shows the job to others. */
  readonly watch?: Watch;
}

/** A runtime at work for one job. */
export interface Provider {
  /** Starts evaluators, which then dial the driver. */
  launch(evaluatorIds: readonly string[], request: PlacedRequest): Promise<void>;
  /** Only a cluster makes offers. */
  offers?(command: OfferCommand): void;
  /** Always leads to one `exit`, also for an evaluator that has not started or never will. */
  kill(evaluatorId: string): void;
  /**
   * A restarted driver listens somewhere else. Tells the evaluators that run, and starts later ones with that address:
   * `HostAgent.redirect` does both. A host of '' is for the provider to fill in.
   */
  redirect?(move: DriverMove): void;
  /** Called once every evaluator has exited. */
  close(): Promise<void>;
}

/** Where evaluators come from. Made by `local()` (the default), `hosts()` and `cluster()`. */
export interface Runtime {
  /** Whether evaluators may be on other hosts, so that the driver must listen beyond loopback, with TLS. */
  readonly exposed: boolean;
  open(context: RuntimeContext): Promise<Provider>;
}
