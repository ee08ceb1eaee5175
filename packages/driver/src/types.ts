import type { CallOptions, ShoalError } from '@shoal/base';
import type { EvaluatorStatus } from '@shoal/host';
import type { DeclaredGroup, GroupOptions } from '@shoal/registry';
import type { Operators, TaskDefinition } from '@shoal/task';

export type { DeclaredGroup, GroupOptions };

export interface EvaluatorRequest {
  count: number;
  /** Bounds each evaluator's JavaScript heap. Typed arrays are outside it. */
  memoryMb?: number;
  /** What a shared cluster reserves for each evaluator. */
  cpus?: number;
  /** Patterns such as '/dc1/rack2' or '/dc1/*'. Each evaluator matches one of them. */
  locations?: readonly string[];
  /** Each evaluator is on one of these hosts. */
  hosts?: readonly string[];
}

export type SubmitOptions<Input, Out> = {
  id: string;
  groups?: readonly DeclaredGroup[];
  onMessage?: (message: Out) => void;
} & (undefined extends Input ? { input?: Input } : { input: Input });

export type SpawnOptions<Input, Out> = EvaluatorRequest &
  CallOptions & {
    operators?: Operators;
    onMessage?: (message: Out, rank: number) => void;
    /**
     * How many losses in a row the spawn survives; a new checkpoint starts the count again. Default 0. After a loss the
     * driver replaces the evaluator, and every member's task runs again from its top, with the same rank and input.
     * Survivors keep their services. An error that a task throws for a reason of its own is not retried.
     */
    retries?: number;
  } & (undefined extends Input ? { input?: (rank: number) => Input } : { input: (rank: number) => Input });

/** Resources that are free on one worker of a cluster. */
export interface Offer {
  readonly host: string;
  readonly location: string;
  readonly cpus: number;
  readonly memoryMb: number;
  /** Aborted if the offer expires or is taken back before it is answered. */
  readonly rescinded: AbortSignal;
  /** What the request leaves is offered again, but to this job only after `refuseMs` (default 0). */
  accept(request: EvaluatorRequest, options?: { refuseMs?: number }): Promise<Evaluator[]>;
  /** The job gets no offer from this worker for `refuseMs` (default 1,000). */
  decline(options?: { refuseMs?: number }): void;
}

export interface Evaluator {
  readonly id: string;
  readonly host: string;
  readonly location: string;
  readonly pid: number;
  /** On a cluster, once it has ended: how, why, and who saw it. */
  readonly status?: EvaluatorStatus;
  submit<I, R, In, Out>(
    task: TaskDefinition<I, R, In, Out>,
    options: NoInfer<SubmitOptions<I, Out>>,
  ): SubmittedTask<R, In>;
  /** Closes its task, stops its services, and resolves once it is gone. Rejects if a service did not stop. */
  close(): Promise<void>;
  /** Ends it as a crash would. */
  kill(): void;
}

export interface SubmittedTask<R = unknown, In = unknown> {
  readonly id: string;
  readonly evaluator: Evaluator;
  readonly running: Promise<void>;
  /** Reading this makes a failure yours to handle. Otherwise it fails the job, unless `taskFailed` has a listener. */
  readonly result: Promise<R>;
  send(message: In): void;
  /**
   * Aborts the task's signal. What it returns within `graceMs` (default: the job's) is its result: resubmit with that to
   * resume. After that its evaluator is killed.
   */
  close(options?: { graceMs?: number }): void;
}

export interface DriverEvents {
  evaluatorAllocated: [Evaluator];
  evaluatorFailed: [Pick<Evaluator, 'id'> & Partial<Evaluator>, ShoalError];
  taskRunning: [SubmittedTask];
  taskCompleted: [SubmittedTask, unknown];
  taskFailed: [SubmittedTask, ShoalError];
  taskMessage: [SubmittedTask, unknown];
}

export interface Recovered {
  /** Some evaluator did not report back within `recoveryTimeoutMs`. */
  timedOut: boolean;
  /** Those that reported back and still live. */
  evaluators: Evaluator[];
  /** The tasks whose outcome the earlier driver had not heard, those that have ended since included. */
  tasks: SubmittedTask[];
}

export interface Restart {
  /** 1 after the first restart. */
  readonly attempt: number;
  /** The evaluators that the earlier driver had, other than those of a `spawn`. */
  readonly expectedEvaluatorIds: string[];
  /** Resolves once each of them has reported back or failed. */
  readonly completed: Promise<Recovered>;
}

export interface DriverStore {
  get(key: string): Promise<unknown>;
  /** In a job with restarts, resolves once the value is on disk. */
  set(key: string, value: unknown): Promise<void>;
  /** As durable as `set`. A key that is unset stays so. */
  delete(key: string): Promise<void>;
}

export interface Driver {
  readonly args: readonly string[];
  readonly groups: { declare<O extends Operators>(name: string, options: GroupOptions<O>): DeclaredGroup };
  /** Set when this driver replaces one that died. */
  readonly restart?: Restart;
  /** Survives driver restarts. */
  readonly store: DriverStore;
  /** All or nothing. */
  allocate(request: EvaluatorRequest & CallOptions): Promise<Evaluator[]>;
  /** The short way: allocate, declare one group, run the task on each evaluator, release them, return results by rank. */
  spawn<I, R, Out>(task: TaskDefinition<I, R, never, Out>, options: NoInfer<SpawnOptions<I, Out>>): Promise<R[]>;
  /** What a cluster has free, in order of fairness. `timeoutMs` bounds each wait for the next offer. */
  offers(options?: CallOptions): AsyncIterable<Offer>;
  /** Resolves when no request, evaluator or task remains. */
  idle(): Promise<void>;
  on<E extends keyof DriverEvents>(event: E, listener: (...args: DriverEvents[E]) => void): this;
  off<E extends keyof DriverEvents>(event: E, listener: (...args: DriverEvents[E]) => void): this;
}

export type StartedDriver = Driver & AsyncDisposable & { close(): Promise<void> };
