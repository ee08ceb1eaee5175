import { checkDuration, checkInteger, checkName, checkOptionNames, invalid } from '@shoal/base';
import { checkNodeFlags, sharedNodeFlags } from '@shoal/host';
import { printable } from '@shoal/status';
import { checkTuning, DEFAULT_GRACE_MS, DEFAULT_TUNING, type Tuning } from '@shoal/task';
import { resolvePorts } from '@shoal/wire';
import { checkEnvironment } from './environment.ts';
import { local } from './runtimes/local.ts';
import type { Isolation, Runtime } from './runtimes/runtime.ts';
import type { Driver } from './types.ts';

/** `console` and pino both fit. */
export interface Logger {
  /** Task output and progress. */
  info(message: string): void;
  /** Stalls, and failures that do not end the job. */
  warn(message: string): void;
  /**
   * If present, takes what is printed in place of `info`: by the task or evaluator `source`, or without a source by a
   * driver in a process of its own.
   */
  output?(line: string, source?: string): void;
}

function checkLogger(logger: Logger): void {
  if (typeof logger?.info !== 'function' || typeof logger.warn !== 'function') {
    throw invalid('logger', 'an object with info and warn', logger);
  }
}

/** Passes all that a job's own logger is told through `intercept`, which calls `log` to let it have that too. */
export function interceptLogger(
  logger: Logger,
  intercept: (entry: { level: keyof Logger; message: string; source?: string }, log: () => void) => void,
): Logger {
  checkLogger(logger);
  return {
    info: (message) => intercept({ level: 'info', message }, () => logger.info(message)),
    warn: (message) => intercept({ level: 'warn', message }, () => logger.warn(message)),
    output: (message, source) =>
      intercept({ level: 'output', message, source }, () => logOutput(logger, source, message)),
  };
}

export function logOutput(logger: Logger, source: string | undefined, line: string): void {
  if (logger.output) logger.output(line, source);
  else logger.info(source === undefined ? line : `[${source}] ${line}`);
}

/** For `defineJob`, `runJob` and `startDriver`. An unknown option is an error. */
export interface JobOptions {
  /** Default `local()`. */
  runtime?: Runtime;
  /**
   * 'process' (default): a process per evaluator. 'thread': a host's evaluators share one process, its memory and its
   * fate. 'inline': all in the caller's thread, for tests and debugging; values are still encoded.
   */
  isolation?: Isolation;
  /** Added to the environment of every evaluator, under every runtime. The values are never logged or put in argv. */
  env?: Record<string, string>;
  /**
   * Node's flags for every evaluator. Default: the driver's own, less those that cannot be shared, such as an
   * inspector's port. It has no effect under 'inline' isolation.
   */
  execArgv?: readonly string[];
  /** The IP address that the driver listens on. Default: 127.0.0.1, or every interface for other hosts. */
  address?: string;
  /** The ports that hosts can dial on each other, such as '50000-50999'. Default: SHOAL_PORTS, or all. */
  ports?: string;
  /** Leaves data links between hosts unencrypted, for a private network. They still prove the token. Default false. */
  plaintext?: boolean;
  /** How often a dead driver is restarted while its evaluators keep running. Default 0. */
  restarts?: number;
  /** How long a restarted driver waits for each evaluator to report back. Default 30,000. */
  recoveryTimeoutMs?: number;
  /** How long an evaluator or a host may show no sign of life. Default 10,000. Computing is a sign of life. */
  livenessTimeoutMs?: number;
  /** From a task's signal to its kill, whatever stops it. Its services then get as long again. Default 5,000. */
  graceMs?: number;
  /** After how long a wait is logged. Default 10,000. */
  stallMs?: number;
  /** After how long a cycle of idle waits fails. Default 300,000. */
  deadlockMs?: number;
  /** The task with this id waits for a debugger, and no timeout of the job fires while it is paused. */
  inspectTask?: string;
  /** A folder on the driver's host, which gets a CPU profile of each evaluator. */
  cpuProf?: string;
  /** Sizes and times of the data plane. Those that are left out keep their defaults. */
  tuning?: Partial<Tuning>;
  /** Default: lines on stderr. */
  logger?: Logger;
}

/** What `defineJob` returns, for `shoal run`, `shoal submit` or `runJob`. */
export interface Job<R> {
  readonly main: (driver: Driver) => Promise<R>;
  readonly options?: JobOptions;
}

/** A driver in the caller's process cannot be restarted. */
export type EmbeddedOptions = Omit<JobOptions, 'restarts'> & { args?: readonly string[] };
export type RunOptions = EmbeddedOptions & { signal?: AbortSignal };

type WithoutDefault = 'address' | 'ports' | 'inspectTask' | 'cpuProf';

export type Settings = Required<Omit<EmbeddedOptions & JobOptions, WithoutDefault | 'tuning'>> &
  Pick<JobOptions, WithoutDefault> & {
    tuning: Tuning;
    /** Those of `execArgv` that come from this process's own. */
    inheritedFlags: readonly string[];
  };

export const ISOLATIONS: readonly Isolation[] = ['process', 'thread', 'inline'];

const STDERR_LOGGER: Logger = {
  info: (message) => process.stderr.write(`${printable(message)}\n`),
  warn: (message) => process.stderr.write(`shoal: ${printable(message)}\n`),
};

/** For a driver in a process of its own, whose supervisor could not tell its progress from the job's output. */
export const QUIET_LOGGER: Logger = {
  ...STDERR_LOGGER,
  info: () => {},
  output: (line, source) => logOutput(STDERR_LOGGER, source, line),
};

/** What a command adds to a job's own options. */
export interface CommandOptions {
  /** These follow the job's `execArgv`, and so win over it. */
  readonly nodeFlags?: readonly string[];
}

/** Later options win, except where they are undefined. Each `env` adds to the earlier ones. */
export function resolveSettings(
  own: JobOptions,
  { nodeFlags = [], ...overrides }: EmbeddedOptions & JobOptions & CommandOptions = {},
): Settings {
  const layers = [own, overrides];
  const given: EmbeddedOptions & JobOptions = Object.fromEntries(
    layers.flatMap((layer) => Object.entries(layer)).filter(([, value]) => value !== undefined),
  );
  const defaults: Omit<Settings, 'inheritedFlags'> = {
    address: undefined,
    inspectTask: undefined,
    cpuProf: undefined,
    ports: resolvePorts(given.ports),
    runtime: local(),
    isolation: 'process',
    env: {},
    execArgv: sharedNodeFlags(),
    plaintext: false,
    restarts: 0,
    recoveryTimeoutMs: 30_000,
    livenessTimeoutMs: 10_000,
    graceMs: DEFAULT_GRACE_MS,
    stallMs: 10_000,
    deadlockMs: 300_000,
    logger: STDERR_LOGGER,
    args: [],
    tuning: DEFAULT_TUNING,
  };
  checkOptionNames(given, Object.keys(defaults));
  checkOptionNames(given.tuning ?? {}, Object.keys(DEFAULT_TUNING), 'the options of tuning');
  const inheritedFlags = given.execArgv === undefined ? defaults.execArgv : [];
  const settings = {
    ...defaults,
    ...given,
    env: checkEnvironment(Object.assign({}, ...layers.map(({ env = {} }) => checkEnvironment(env)))),
    execArgv: [...inheritedFlags, ...checkNodeFlags(given.execArgv ?? []), ...checkNodeFlags(nodeFlags)],
    inheritedFlags,
    tuning: { ...DEFAULT_TUNING, ...given.tuning },
  };
  check(settings);
  return settings;
}

function check(settings: Settings): void {
  const { runtime, isolation, logger, tuning, recoveryTimeoutMs, livenessTimeoutMs, stallMs, deadlockMs } = settings;
  checkInteger('restarts', settings.restarts, 0);
  checkDuration('graceMs', settings.graceMs);
  if (typeof runtime?.open !== 'function') throw invalid('runtime', 'a runtime such as local()', runtime);
  if (!ISOLATIONS.includes(isolation)) throw invalid('isolation', "'process', 'thread' or 'inline'", isolation);
  if (typeof settings.plaintext !== 'boolean') throw invalid('plaintext', 'true or false', settings.plaintext);
  checkLogger(logger);
  for (const [name, value] of Object.entries({ recoveryTimeoutMs, livenessTimeoutMs, stallMs, deadlockMs })) {
    checkDuration(name, value);
    checkInteger(name, value, 100);
  }
  for (const name of ['inspectTask', 'cpuProf'] as const) {
    if (settings[name] === undefined) continue;
    checkName(name, settings[name]);
    if (isolation === 'inline') {
      throw invalid('isolation', `'process' or 'thread' with ${name}, or else use Node's own flag`, isolation);
    }
  }
  checkTuning(tuning);
}
