import type { ErrorRecord, TcpAddress } from '@shoal/wire';
import type { PauseMessage } from '../debugging/inspection.ts';
import type { Fault, GroupNotice, GroupRequest, GroupSpec, Wait } from '../groups/messages.ts';
import type { TaskAddress } from '../modules/catalogue.ts';
import type { ObservationOrder, ObservationReport, SpanReceipt } from '../observation/reports.ts';
import type { Contact } from '../transport/network.ts';
import type { Tuning } from '../tuning.ts';
import type { LongStep } from './step-marker.ts';

/** With these an evaluator says that it ends through no fault of its own. */
export const EXIT_CODES = { noDriver: 69, evicted: 143 } as const;

/** What all the evaluators of a job are started with. It holds the token, so it never goes into argv. */
export interface JobBoot {
  readonly token: string;
  readonly driver: TcpAddress;
  /** The range of ports that other hosts can dial. Default: all. */
  readonly ports?: string;
  /** Data links between hosts are not encrypted. */
  readonly plaintext?: boolean;
  /** That of the driver, in a job whose driver may be restarted. */
  readonly attempt?: number;
  readonly tuning: Tuning;
  readonly livenessTimeoutMs: number;
  /** How long to keep dialling a driver that has gone away. */
  readonly reconnectTimeoutMs: number;
  /** How often to report waits. */
  readonly waitReportMs: number;
  /** For the runtime, which may have to stop evaluators without the driver. Default `DEFAULT_GRACE_MS`. */
  readonly graceMs?: number;
  /** For the agent: added to the environment that it would give an evaluator. */
  readonly env?: Readonly<Record<string, string>>;
  /** For the agent: Node's flags, each as one word. */
  readonly execArgv?: readonly string[];
  /** Those of `execArgv` that the job did not ask for, but took from its driver's process. */
  readonly inheritedFlags?: readonly string[];
  /** The id of the task that waits for a debugger. */
  readonly inspectTask?: string;
  /** Each evaluator profiles itself, and sends the driver the profile as it closes. */
  readonly profilesCpu?: boolean;
}

/** Where the driver of that attempt listens. */
export interface DriverMove {
  readonly driver: TcpAddress;
  readonly attempt: number;
}

/** Notice from a worker. A task that has not read its signal, and an idle evaluator, may go on for `drainMs`. */
export interface Eviction {
  readonly drainMs: number;
}

/** What an agent tells all its evaluators, over their lifelines. */
export type AgentNotice = { readonly move: DriverMove } | { readonly evict: Eviction };

export interface EvaluatorBoot extends JobBoot {
  readonly id: string;
  readonly host: string;
  readonly machine: string;
  /** Peers may count as other machines even if the driver is on loopback, as those of a host's other workers do. */
  readonly needsPort?: boolean;
  /** Its process has started in the agent's session and process group. */
  readonly sharesSession?: boolean;
  readonly location: string;
}

/** The first message on every control link. */
export interface EvaluatorGreeting {
  readonly id: string;
  readonly host: string;
  readonly pid: number;
  readonly contact: Contact;
}

/** The only message on a link that a side thread opens to the driver, while a task keeps the evaluator busy. */
export interface LivenessProxyGreeting {
  readonly id: string;
  readonly computing: true;
  readonly step?: LongStep;
}

/** Relayed by the driver between two evaluators whose link is silent. `evaluatorId` names the other one. */
export interface Probe {
  readonly type: 'probe';
  readonly evaluatorId: string;
  readonly step: 'ask' | 'answer';
}

export interface Submission {
  readonly taskId: string;
  readonly address: TaskAddress;
  /** The job's calls of `defineClasses`. */
  readonly classes?: readonly TaskAddress[];
  readonly input: Uint8Array;
  readonly groups: readonly GroupSpec[];
}

/** A task's own messages are the most frequent, so on the link each is only its bytes. */
export type OnLink<Message> = Message | Uint8Array;

export function toLink<Message extends ToEvaluator | ToDriver>(message: Message): OnLink<Message> {
  return message.type === 'message' ? message.bytes : message;
}

export function fromLink<Message>(body: OnLink<Message>): Message | { type: 'message'; bytes: Uint8Array } {
  return body instanceof Uint8Array ? { type: 'message', bytes: body } : body;
}

/** An evaluator runs one task at a time, and messages keep their order, so none of these has to name its task. */
export type ToEvaluator =
  | ({ readonly type: 'submit' } & Submission)
  | { readonly type: 'message'; readonly bytes: Uint8Array }
  /** With `abandon` the job is over, and nobody wants the result. */
  | { readonly type: 'closeTask'; readonly reason: string; readonly abandon: boolean }
  | { readonly type: 'close' }
  | { readonly type: 'diagnosis'; readonly text: string | undefined }
  /** Rejects the task's every wait and call in its groups, now and later. */
  | { readonly type: 'failGroups'; readonly fault: Fault }
  | { readonly type: 'measure'; readonly address: TcpAddress; readonly nearMs: number }
  | { readonly type: 'peerGone'; readonly evaluatorId: string }
  | { readonly type: 'profileSaved' }
  | PauseMessage
  | Probe
  | ObservationOrder
  | SpanReceipt
  | GroupNotice;

export type ToDriver =
  | { readonly type: 'running' }
  | { readonly type: 'message'; readonly bytes: Uint8Array }
  | { readonly type: 'completed'; readonly result: Uint8Array }
  | { readonly type: 'failed'; readonly error: ErrorRecord }
  /**
   * The last words before an exit. With `unattributed`, a task before the current one may be at fault. With
   * `whileLoading`, the top level of the task's module is, so that any evaluator would end alike.
   */
  | {
      readonly type: 'crashed';
      readonly error: ErrorRecord;
      readonly unattributed?: boolean;
      readonly whileLoading?: boolean;
    }
  /** Answers `measure`. */
  | { readonly type: 'roundTrip'; readonly ms: number | undefined }
  /** Whether a service has started whose `stop` has yet to succeed. */
  | { readonly type: 'services'; readonly needStop: boolean }
  | { readonly type: 'waits'; readonly waits: readonly Wait[]; readonly idle: boolean }
  | { readonly type: 'profile'; readonly json: string }
  | PauseMessage
  | Probe
  | ObservationReport
  | GroupRequest;
