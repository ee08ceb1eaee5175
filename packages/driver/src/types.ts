import type { CallOptions, ShoalError } from '@shoal/base';
import type { EvaluatorStatus } from '@shoal/host';
import type { DeclaredGroup, GroupOptions } from '@shoal/registry';
import type { Operators, TaskDefinition } from '@shoal/task';

export type { DeclaredGroup, GroupOptions };

/** How many evaluators to start, with what resources, and where. */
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

/** For `evaluator.submit`. `input` is the task's second argument. */
export type SubmitOptions<Input, Out> = {
  /** Unique among running tasks. Members address each other by it. */
  id: string;
  /** The groups that it joins. Ranks follow the order of submission. */
  groups?: readonly DeclaredGroup[];
  /** Hears what the task passes to `sendToDriver`. It does not survive a driver restart. */
  onMessage?: (message: Out) => void;
} & (undefined extends Input ? { input?: Input } : { input: Input });

/** For `driver.spawn`. `timeoutMs` and `signal` cover the whole spawn, with all its retries. */
export type SpawnOptions<Input, Out> = EvaluatorRequest &
  CallOptions & {
    /** Those of the one group that all the tasks join. */
    operators?: Operators;
    /** Hears what a task passes to `sendToDriver`. */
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

/** A process or thread that runs one task at a time, and keeps its services between them. */
export interface Evaluator {
  readonly id: string;
  readonly host: string;
  /** Such as '/dc1/rack2', or '/' if it was given none. */
  readonly location: string;
  /** On its own host. Threads have that of the process that holds them. */
  readonly pid: number;
  /** On a cluster, once it has ended: how, why, and who saw it. */
  readonly status?: EvaluatorStatus;
  /** Starts a task. Throws at once if this evaluator is busy, or one of the groups has no room for it. */
  submit<I, R, In, Out>(
    task: TaskDefinition<I, R, In, Out>,
    options: NoInfer<SubmitOptions<I, Out>>,
  ): SubmittedTask<R, In>;
  /** Closes its task, stops its services, and resolves once it is gone. Rejects if a service did not stop. */
  close(): Promise<void>;
  /** Ends it as a crash would. */
  kill(): void;
}

/** A task as the driver sees it. */
export interface SubmittedTask<R = unknown, In = unknown> {
  readonly id: string;
  readonly evaluator: Evaluator;
  /** Resolves once the task has started, which its groups may not have. */
  readonly running: Promise<void>;
  /** Reading this makes a failure yours to handle. Otherwise it fails the job, unless `taskFailed` has a listener. */
  readonly result: Promise<R>;
  /** To the task's 'message' listeners, in order. It never waits. */
  send(message: In): void;
  /**
   * Aborts the task's signal. What it returns within `graceMs` (default: the job's) is its result: resubmit with that to
   * resume. After that its evaluator is killed.
   */
  close(options?: { graceMs?: number }): void;
}

/** The events of `driver.on`, each with its listener's arguments. */
export interface DriverEvents {
  evaluatorAllocated: [Evaluator];
  /** It died, was killed or fell silent. Its task, if it had one, fails too. */
  evaluatorFailed: [Pick<Evaluator, 'id'> & Partial<Evaluator>, ShoalError];
  taskRunning: [SubmittedTask];
  /** With the task's result. */
  taskCompleted: [SubmittedTask, unknown];
  /** A listener makes failures yours to handle, so that they no longer fail the job. */
  taskFailed: [SubmittedTask, ShoalError];
  /** With what the task passed to `sendToDriver`. */
  taskMessage: [SubmittedTask, unknown];
}

/** What a restarted driver has taken over from the one before. */
export interface Recovered {
  /** Some evaluator did not report back within `recoveryTimeoutMs`. */
  timedOut: boolean;
  /** Those that reported back and still live. */
  evaluators: Evaluator[];
  /** The tasks whose outcome the earlier driver had not heard, those that have ended since included. */
  tasks: SubmittedTask[];
}

/** `driver.restart`, in a driver that replaces one that died. */
export interface Restart {
  /** 1 after the first restart. */
  readonly attempt: number;
  /** The evaluators that the earlier driver had, other than those of a `spawn`. */
  readonly expectedEvaluatorIds: string[];
  /** Resolves once each of them has reported back or failed. */
  readonly completed: Promise<Recovered>;
}

export interface DriverStore {
  /** A copy of the value, or undefined. */
  get(key: string): Promise<unknown>;
  /** In a job with restarts, resolves once the value would outlast the driver. */
  set(key: string, value: unknown): Promise<void>;
  /** As durable as `set`. A key that is unset stays so. */
  delete(key: string): Promise<void>;
}

/** What a job's `main` gets: it allocates evaluators, declares groups and submits tasks. */
export interface Driver {
  /** The words after `--` on the command line, or the option `args`. */
  readonly args: readonly string[];
  readonly groups: {
    /** The group starts once `size` tasks that were submitted to it are running. */
    declare<O extends Operators>(name: string, options: GroupOptions<O>): DeclaredGroup;
  };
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
  /** An error that a listener throws fails the job. With restarts, add listeners at the top of `main`. */
  on<E extends keyof DriverEvents>(event: E, listener: (...args: DriverEvents[E]) => void): this;
  off<E extends keyof DriverEvents>(event: E, listener: (...args: DriverEvents[E]) => void): this;
}

/** What `startDriver` returns. Close it, or hold it with `await using`. */
export type StartedDriver = Driver & AsyncDisposable & { close(): Promise<void> };
