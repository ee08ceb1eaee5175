import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type CallOptions, invalid, listNames, ShoalError } from '@shoal/base';
import type { Definer } from '../modules/call-site.ts';
import {
  addDefinitions,
  type Definition,
  definedNames,
  findDefinition,
  forgetDefinitions,
  mismatch,
  type TaskAddress,
} from '../modules/catalogue.ts';
import type { Sources } from '../modules/snapshot.ts';
import type { Group, Operators } from '../operators/types.ts';
import { importTasks } from './loading.ts';
import type { Service } from './services.ts';

/** A task's first argument. `In` and `Out` type its messages from and to the driver. */
export interface Task<In = unknown, Out = unknown> {
  readonly id: string;
  /** Aborted when the driver closes the task or the job fails. */
  readonly signal: AbortSignal;
  /** Resolves once the group has started. `name` is needed only if several of this task's groups match. */
  group<O extends Operators>(operators: O, name?: string, options?: CallOptions): Promise<Group<O>>;
  /** State that lives as long as the evaluator, across tasks. */
  service<S>(service: Service<S>): Promise<S>;
  /** In order, and without waiting. Throws LIMIT_EXCEEDED if the driver has fallen too far behind. */
  sendToDriver(message: Out): void;
  /** Messages are held until the first listener is added. */
  on(event: 'message', listener: (message: In) => void): this;
  on(event: 'driverConnection', listener: (connected: boolean) => void): this;
}

declare const taskTypes: unique symbol;

/** One of the tasks that `defineTasks` returns, to pass to `spawn` or `submit`. Its fields are Shoal's own. */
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

/** Those that drivers sent, and that `importModule` found to be this process's too. */
const acceptedSources = new Set<Sources | undefined>([undefined]);

/**
 * `moduleUrl` is `import.meta.url`, or `__filename` in CommonJS. Evaluators import it to find the tasks, so its top
 * level runs in each of them.
 */
export function defineTasks<T extends Record<string, TaskFunction>>(
  moduleUrl: string,
  tasks: T,
): { [K in keyof T]: Defined<T[K]> } {
  const definitions = Object.entries(tasks).map(([name, run]) => {
    if (typeof run !== 'function') throw invalid(`task "${name}"`, 'a function', run);
    return { name, run: run as RunTask, parts: [run] };
  });
  const addresses = define(moduleUrl, definitions, defineTasks);
  return Object.fromEntries(addresses.map((address) => [address.name, address])) as { [K in keyof T]: Defined<T[K]> };
}

/** Makes tasks on behalf of `definer`, which the user has called. */
export function define(moduleUrl: string, definitions: Definition<RunTask>[], definer: Definer): TaskAddress[] {
  const url = typeof moduleUrl === 'string' && isAbsolute(moduleUrl) ? pathToFileURL(moduleUrl).href : moduleUrl;
  if (typeof url !== 'string' || !URL.canParse(url))
    throw invalid('moduleUrl', 'import.meta.url, or __filename in CommonJS', moduleUrl);
  return addDefinitions(url, definitions, definer);
}

export function findLoadedTask(address: TaskAddress): RunTask | undefined {
  const found = findDefinition(address);
  const isSameCode = found?.address.sources === address.sources || acceptedSources.has(address.sources);
  return isSameCode ? (found?.run as RunTask | undefined) : undefined;
}

export async function loadTask(address: TaskAddress): Promise<RunTask> {
  const { moduleUrl, name, sources } = address;
  const wasLoaded = definedNames(moduleUrl).length > 0;
  try {
    await importTasks(address);
    acceptedSources.add(sources);
  } catch (error) {
    if (!wasLoaded) forgetDefinitions(moduleUrl);
    throw error;
  }
  const run = findLoadedTask(address);
  if (run) return run;
  const names = definedNames(moduleUrl);
  if (names.includes(name)) throw new ShoalError('BAD_JOB', mismatch(address));
  const found = names.length > 0 ? listNames(names) : 'none';
  throw new ShoalError(
    'BAD_JOB',
    `importing ${moduleUrl} defined no task "${name}" (found ${found}): define it at its top level`,
  );
}
