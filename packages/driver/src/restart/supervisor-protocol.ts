/**
 * A restartable driver runs in a process of its own (the entry `driver-process`) and talks to a supervisor that outlives
 * it. The supervisor owns the runtime's provider and the store.
 *
 * A supervisor may restart or move too, so every call is idempotent. On each link the driver greets, and repeats `open`
 * and the calls that have had no reply. The supervisor repeats the exits that no driver has forgotten.
 */

import type { Change } from '@shoal/base/store';
import type { Exit } from '@shoal/host';
import type { JobStatus } from '@shoal/status';
import type { TraceTarget } from '@shoal/status/trace';
import type { JobBoot } from '@shoal/task';
import type { Address, ErrorRecord } from '@shoal/wire';
import type { CommandOptions, EmbeddedOptions, JobOptions } from '../options.ts';
import type { Isolation, OfferCommand, OfferEvent, PlacedRequest } from '../runtimes/runtime.ts';

/** What `DriverSupervisor.nextDriver` gives a driver. */
export interface DriverCredentials {
  /** 0 for the first driver. Only the latest attempt is let in. */
  readonly attempt: number;
  /** The job's token, which its evaluators hold too. The same for every attempt. */
  readonly token: string;
}

/** What a driver process reads from its stdin. It holds tokens, so it never goes into argv. */
export interface DriverBoot extends DriverCredentials {
  /** Tells a listener that serves many jobs which supervisor is meant. */
  readonly jobId: string;
  /** The module whose default export is the job. */
  readonly moduleUrl: string;
  /** The digests of the job's files when it started. A driver refuses any other version. */
  readonly sources?: string;
  /** `moduleUrl` is the folder of an unpacked bundle instead. */
  readonly bundled?: boolean;
  /** These win over the job's own options. */
  readonly options: Omit<EmbeddedOptions & JobOptions & CommandOptions, 'runtime' | 'logger'>;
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
    readonly giveUpAfterMs: number;
  };
}

/** The first message on a link to a supervisor. */
export interface SupervisorGreeting {
  /** The job's id. */
  readonly id: string;
  readonly attempt: number;
}

/** `json` is what `shoal run` prints. */
export type JobOutcome = { readonly json: string } | { readonly error: ErrorRecord };

export interface Opening {
  readonly boot: JobBoot;
  readonly isolation: Isolation;
  readonly restarts?: number;
}

/** Each call's parameters. A reply carries no value: it says that the call is done, and its writes are durable. */
export interface SupervisorCalls {
  /** The reply follows a `state` event for each entry that earlier drivers wrote. */
  load: [undefined, undefined];
  /** The driver listens at `boot.driver`. The first opens the provider, and later ones redirect its evaluators. */
  open: [Opening, undefined];
  /**
   * Atomic. `number` rises by one within an attempt. `forget` names evaluators whose end these changes record, so that
   * their exits need not be held any longer.
   */
  write: [{ readonly number: number; readonly changes: Change[]; readonly forget: string[] }, undefined];
  launch: [{ readonly ids: readonly string[]; readonly request: PlacedRequest }, undefined];
  offers: [OfferCommand, undefined];
  kill: [evaluatorId: string, answer: undefined];
  /** While it is wanted, and once more when the evaluators are gone. */
  status: [JobStatus, undefined];
  /** A warning that the job's own logger has taken, for the job's log. */
  warning: [message: string, answer: undefined];
  /** Sent before the evaluators are closed. From here on a dead driver is not restarted. */
  outcome: [JobOutcome, undefined];
}

/** A driver that is not the latest gets none of these: it is dismissed. */
export type SupervisorEvent =
  | { readonly type: 'state'; readonly key: string; readonly value: Uint8Array }
  | { readonly type: 'exit'; readonly evaluatorId: string; readonly exit: Exit }
  | { readonly type: 'offer'; readonly event: OfferEvent }
  /** Whether to send the job's status. On a new link it is off. */
  | { readonly type: 'watch'; readonly on: boolean }
  /** Close the job, as Ctrl-C does. */
  | { readonly type: 'interrupt' };
