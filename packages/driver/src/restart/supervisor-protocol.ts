/**
 * A restartable driver runs in a process of its own (the entry `driver-process`) and talks to a supervisor that outlives
 * it. The supervisor owns the runtime's provider and the store.
 *
 * A supervisor may restart or move too, so every link carries a new Session. On each link the driver greets, repeats
 * `open` and whatever has had no answer, and the supervisor repeats the exits that it holds. Every message is safe to repeat.
 */

import type { Exit } from '@shoal/host';
import type { JobBoot } from '@shoal/task';
import type { Address, ErrorRecord } from '@shoal/wire';
import type { EmbeddedOptions, JobOptions } from '../options.ts';
import type { Isolation, OfferCommand, OfferEvent, PlacedRequest } from '../runtimes/runtime.ts';
import type { JobStatus } from '../status/job-status.ts';
import type { TraceTarget } from '../status/trace-file.ts';
import type { Change } from './state-store.ts';

/** What `DriverSupervisor.nextDriver` gives a driver. */
export interface DriverPass {
  /** 0 for the first driver. Only the latest attempt is let in. */
  readonly attempt: number;
  /** The job's token, which its evaluators hold too. The same for every attempt. */
  readonly token: string;
}

/** What a driver process reads from its stdin. It holds tokens, so it never goes into argv. */
export interface DriverBoot extends DriverPass {
  /** Tells a listener that serves many jobs which supervisor is meant. */
  readonly jobId: string;
  /** The module whose default export is the job. */
  readonly moduleUrl: string;
  /** The digests of the job's files when it started. A driver refuses any other version. */
  readonly sources?: string;
  /** `moduleUrl` is the folder of an unpacked bundle instead. */
  readonly bundled?: boolean;
  /** These win over the job's own options. */
  readonly options: Omit<EmbeddedOptions & JobOptions, 'runtime' | 'logger'>;
  readonly trace?: TraceTarget;
  /** Log no progress, unless the job has a logger of its own. */
  readonly quiet?: boolean;
  /** Whether evaluators may be on other hosts. */
  readonly exposed: boolean;
  /** For the lifeline to whoever started the process, and for the link to the supervisor. */
  readonly livenessTimeoutMs: number;
  readonly supervisor: {
    /** All are dialled, and the first to answer is used, so a standby must not accept links. */
    readonly addresses: readonly Address[];
    readonly token: string;
    /** Whose token that is, for a listener that holds several. */
    readonly identity?: string;
    /** How long the supervisor may be out of reach before the driver ends itself. */
    readonly patienceMs: number;
  };
}

/** The first message on a link to a supervisor. */
export interface SupervisorGreeting {
  /** The job's id. */
  readonly id: string;
  readonly attempt: number;
  /** True until the driver has had a `welcome`. */
  readonly wantsState: boolean;
}

/** `json` is what `shoal run` prints. */
export type JobOutcome = { readonly json: string } | { readonly error: ErrorRecord };

export type ToSupervisor =
  /** The driver listens at `boot.driver`. The first opens the provider, and later ones redirect its evaluators. */
  | { readonly type: 'open'; readonly boot: JobBoot; readonly isolation: Isolation; readonly restarts?: number }
  /**
   * All or nothing. `number` rises by one within an attempt. `forget` names evaluators whose end these changes record,
   * so that their exits need not be held any longer.
   */
  | { readonly type: 'write'; readonly number: number; readonly changes: Change[]; readonly forget: string[] }
  | { readonly type: 'launch'; readonly ids: readonly string[]; readonly request: PlacedRequest }
  | { readonly type: 'offers'; readonly command: OfferCommand }
  | { readonly type: 'kill'; readonly evaluatorId: string }
  | { readonly type: 'status'; readonly status: JobStatus }
  /** Sent before the evaluators are closed. From here on a dead driver is not restarted. */
  | { readonly type: 'outcome'; readonly outcome: JobOutcome };

/** A driver that is not the latest gets none of these: its session is dismissed. */
export type FromSupervisor =
  /** One entry of what earlier drivers wrote. */
  | { readonly type: 'state'; readonly key: string; readonly value: Uint8Array }
  /** Follows the state, and the exits that no driver has forgotten. */
  | { readonly type: 'welcome' }
  /** That write and all before it are durable. */
  | { readonly type: 'written'; readonly number: number }
  /** Answers the `launch` whose first id this is. */
  | { readonly type: 'launched'; readonly firstId: string; readonly error?: ErrorRecord }
  | { readonly type: 'exit'; readonly evaluatorId: string; readonly exit: Exit }
  | { readonly type: 'offer'; readonly event: OfferEvent }
  /** Whether to send the job's status. A new link starts without. */
  | { readonly type: 'watch'; readonly on: boolean }
  /** Close the job, as Ctrl-C does. */
  | { readonly type: 'interrupt' }
  /** The outcome is durable. */
  | { readonly type: 'recorded' };
