import { messageOf, ShoalError } from '@shoal/wire';
import { invalid, listNames } from '../arguments.ts';
import type { CallOptions, Group, Operators } from '../operators/types.ts';
import { sourceUrl } from '../typescript/bundled-modules.ts';
import { importModule } from '../typescript/import-module.ts';
import type { Service } from './services.ts';

export interface Task<In = unknown, Out = unknown> {
  readonly id: string;
  /** Aborted when the driver closes the task or the job fails. */
  readonly signal: AbortSignal;
  /** Resolves once the group has started. `name` is needed only if several of this task's groups match. */
  group<O extends Operators>(operators: O, name?: string, options?: CallOptions): Promise<Group<O>>;
  /** State that lives as long as the evaluator, across tasks. */
  service<S>(service: Service<S>): Promise<S>;
  sendToDriver(message: Out): void;
  /** Messages are held until the first listener is added. */
  on(event: 'message', listener: (message: In) => void): this;
  on(event: 'driverConnection', listener: (connected: boolean) => void): this;
}

/** How an evaluator finds a task's function. */
export interface TaskAddress {
  readonly moduleUrl: string;
  readonly name: string;
}

declare const taskTypes: unique symbol;

export interface TaskDefinition<Input, Result, In = unknown, Out = unknown> extends TaskAddress {
  readonly [taskTypes]: (input: Input, message: In) => [Result, Out];
}

// A method's parameters are compared both ways, which lets a task narrow its message types.
type TaskFunction = { run(task: Task, input: never): unknown }['run'];
type Messages<T> = T extends Task<infer In, infer Out> ? [In, Out] : [unknown, unknown];
type Defined<F extends TaskFunction> = TaskDefinition<
  Parameters<F>[1],
  Awaited<ReturnType<F>>,
  Messages<Parameters<F>[0]>[0],
  Messages<Parameters<F>[0]>[1]
>;

export type RunTask = (task: Task, input: unknown) => unknown;

interface Catalogue {
  readonly modules: Map<string, Map<string, RunTask>>;
  /** Task modules that are being imported. */
  readonly importing: Set<string>;
}

// Global, because a job may import another copy of Shoal than the one that runs it.
const CATALOGUE = Symbol.for('shoal.tasks');
const globals = globalThis as { [CATALOGUE]?: Catalogue };
globals[CATALOGUE] ??= { modules: new Map(), importing: new Set() };
const { modules, importing } = globals[CATALOGUE];

/** Evaluators import `moduleUrl` to find the tasks, so its top level runs in each of them. */
export function defineTasks<T extends Record<string, TaskFunction>>(
  moduleUrl: string,
  tasks: T,
): { [K in keyof T]: Defined<T[K]> } {
  if (typeof moduleUrl !== 'string' || !URL.canParse(moduleUrl))
    throw invalid('moduleUrl', 'import.meta.url', moduleUrl);
  moduleUrl = sourceUrl(moduleUrl);
  const functions = modules.get(moduleUrl) ?? new Map<string, RunTask>();
  modules.set(moduleUrl, functions);
  const definitions = Object.entries(tasks).map(([name, run]) => {
    if (typeof run !== 'function') throw invalid(`task "${name}"`, 'a function', run);
    // A test runner may load a module twice, which brings the same source again.
    if (functions.has(name) && String(functions.get(name)) !== String(run)) {
      throw new ShoalError('BAD_JOB', `${moduleUrl} defines two tasks named "${name}"`);
    }
    functions.set(name, run as RunTask);
    return [name, Object.freeze({ moduleUrl, name })];
  });
  return Object.fromEntries(definitions);
}

/** The modules that have defined tasks in this process. */
export function taskModules(): string[] {
  return [...modules.keys()];
}

export function findLoadedTask({ moduleUrl, name }: TaskAddress): RunTask | undefined {
  return modules.get(moduleUrl)?.get(name);
}

export async function loadTask(address: TaskAddress): Promise<RunTask> {
  const { moduleUrl, name } = address;
  importing.add(moduleUrl);
  try {
    await importModule(moduleUrl);
  } catch (cause) {
    if ((cause as ShoalError | undefined)?.code === 'NESTED_JOB') throw cause;
    const hint = /\.(test|spec)\.\w+$/.test(moduleUrl)
      ? ' Tasks cannot live in a test file: move them to their own.'
      : '';
    throw new ShoalError('BAD_JOB', `an evaluator cannot import ${moduleUrl}: ${messageOf(cause)}${hint}`, { cause });
  } finally {
    importing.delete(moduleUrl);
  }
  const run = findLoadedTask(address);
  if (run) return run;
  const found = listNames([...(modules.get(moduleUrl)?.keys() ?? [])]).replace('nobody', 'none');
  throw new ShoalError(
    'BAD_JOB',
    `importing ${moduleUrl} defined no task "${name}" (found ${found}): call defineTasks at its top level`,
  );
}

/** A job that started itself when imported would start again in each of its evaluators, without end. */
export function refuseNestedJob(): void {
  const [moduleUrl] = importing;
  if (moduleUrl === undefined) return;
  const advice = 'export the job and use `shoal run`, or move the tasks to a module of their own';
  throw new ShoalError('NESTED_JOB', `${moduleUrl} starts a job while an evaluator imports it: ${advice}`);
}
