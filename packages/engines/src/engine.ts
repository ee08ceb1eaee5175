/** The interfaces between `EngineRun` and the adapter of each engine. */
import type { TraceTarget } from '@shoal/status/trace';
import type { Tools } from './tools.ts';

/** How long to wait for an engine to finish a short step, or to report a cause. */
export const ENGINE_WAIT_MS = 5000;

export interface EngineOptions {
  /** How many workers. */
  readonly nodes?: number;
  /** Of each worker. */
  readonly cpus?: number;
  readonly memoryMb?: number;
  /** In place of the job's own option. */
  readonly graceMs?: number;
  /** Those that hosts can dial on each other, as `FIRST-LAST`. */
  readonly ports?: string;
  /** On this host, wherever the driver runs. */
  readonly trace?: TraceTarget;
}

export interface RunContext {
  /** Unique, and fit to name anything in an engine. */
  readonly name: string;
  readonly token: string;
  readonly tools: Tools;
  /** Aborts when the run is being taken down. */
  readonly signal: AbortSignal;
  /** Whether all the workers have been up. */
  readonly started: boolean;
  /** For the user. */
  note(text: string): void;
  /** The run cannot go on. */
  fail(error: unknown): void;
}

export interface Engine {
  readonly workers: number;
  /** For all the workers to come up, unless the user says otherwise. */
  readonly startTimeoutMs: number | undefined;
  /** What `start` would submit, with no secret in it. */
  describe(): Promise<string>;
  /** Has a head and the workers started. Resolves with the address at which this process reaches the master. */
  start(): Promise<string>;
  /** Resolves once the engine has had time to say why a process was lost. */
  explainLoss(): Promise<void>;
  /** For when the job has ended: fetches what the head still holds of its trace. */
  collect(): Promise<void>;
  /** Removes all that `start` has made, however far it got. */
  stop(): Promise<void>;
}
