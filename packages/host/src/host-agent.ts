import { availableParallelism } from 'node:os';
import { listNames, withAllocatorSettings } from '@shoal/base';
import type { AgentNotice, DriverMove, EvaluatorBoot, Eviction, ThreadCommand, ThreadExit } from '@shoal/task';
import { BUNDLE_LAYOUT, canLeadProcessGroup, HEAP_START_FLAG } from '@shoal/task';
import type { TcpAddress } from '@shoal/wire';
import PQueue from 'p-queue';
import { type Exit, type LaunchEvents, NEVER_STARTED } from './exit.ts';
import { localNodeFlags, splitHeapLimit, startsPlainly } from './node-flags.ts';
import { describeEnd } from './subprocess.ts';
import { type SupervisedOptions, SupervisedProcess } from './supervised-process.ts';

/** Enough to keep every core busy, and few enough that each start is quick. */
const CONCURRENT_STARTS = 4 * availableParallelism();

export interface AgentOptions extends LaunchEvents {
  /** Only for an owner that never computes for long: its evaluators then end themselves if it freezes. */
  readonly answersHeartbeats?: boolean;
  /** How this host reaches a driver that listens on `host`, which is '' for every interface. */
  driverHost?(host: string): string;
}

export interface StartOptions {
  readonly isolation: 'process' | 'thread';
  readonly memoryMb?: number;
  readonly cwd?: string;
  /** Default: this process's. The job's own `env` is added. */
  readonly env?: NodeJS.ProcessEnv;
}

/** What a process of evaluators is started with. */
type ProcessSetup = Pick<SupervisedOptions, 'cwd' | 'env'> & { readonly nodeFlags: readonly string[] };

/**
 * Starts, kills and redirects the processes of one job on this host, and reports their output and exits. `local()`
 * calls it directly, `hosts()` through a session, and a cluster's worker has one for each job.
 */
export class HostAgent {
  /** The process of each evaluator or driver; undefined while it waits its turn to start. */
  private readonly running = new Map<string, SupervisedProcess | undefined>();
  private readonly processes = new Map<SupervisedProcess, 'evaluators' | 'driver'>();
  private readonly starts = new PQueue({ concurrency: CONCURRENT_STARTS });
  private threadHost: SupervisedProcess | undefined;
  private move: DriverMove | undefined;
  private nodeFlags: readonly string[] | undefined;

  constructor(private readonly options: AgentOptions) {}

  start(given: EvaluatorBoot, options: StartOptions): void {
    const { id, driver, attempt = 0 } = given;
    if (attempt > (this.move?.attempt ?? 0)) this.redirect({ driver, attempt });
    const boot = { ...given, driver: this.resolve(driver) };
    const setup = this.setupOf(boot, options);
    if (options.isolation === 'thread') {
      const { others, heapMb } = splitHeapLimit(setup.nodeFlags);
      const { memoryMb = heapMb } = options;
      this.threadHost ??= this.startThreadHost(boot.livenessTimeoutMs, { ...setup, nodeFlags: others });
      this.running.set(id, this.threadHost);
      this.threadHost.send({ start: { ...boot, ...this.move }, memoryMb } satisfies ThreadCommand);
      return;
    }
    this.running.set(id, undefined);
    this.starts
      .add(() => this.running.has(id) && this.startProcess(boot, setup, options.memoryMb).started)
      .catch((error: Error) => this.ended(id, { reason: describeEnd({ error }), clean: false }));
  }

  /** From now on it is killed and reported like an evaluator, but it gets no notices. */
  adoptDriver(id: string, driver: SupervisedProcess): void {
    this.running.set(id, this.watch(driver, 'driver'));
  }

  kill(id: string): void {
    const child = this.running.get(id);
    if (!child) this.ended(id, NEVER_STARTED);
    else if (child === this.threadHost) child.send({ kill: id } satisfies ThreadCommand);
    else child.kill();
  }

  /** Tells the evaluators, those that start later included, where a restarted driver listens. */
  redirect({ driver, attempt }: DriverMove): void {
    this.move = { driver: this.resolve(driver), attempt };
    this.notify({ move: this.move });
  }

  /** Gives the evaluators notice. They close their tasks and services, and exit. */
  evict(eviction: Eviction): void {
    this.notify({ evict: eviction });
  }

  /** Backpressure: the processes that run now block when they print. */
  pauseOutput(paused: boolean): void {
    for (const child of this.processes.keys()) child.pauseOutput(paused);
  }

  /** Kills whatever is left. */
  async close(): Promise<void> {
    for (const [id, child] of this.running) if (!child) this.kill(id);
    const children = [...this.processes.keys()];
    for (const child of children) child.kill();
    await Promise.all(children.map(({ exited }) => exited));
  }

  private resolve(driver: TcpAddress): TcpAddress {
    return { ...driver, host: this.options.driverHost?.(driver.host) ?? driver.host };
  }

  private notify(notice: AgentNotice): void {
    for (const [child, role] of this.processes) if (role === 'evaluators') child.send(notice);
  }

  private setupOf(boot: EvaluatorBoot, { cwd, env = process.env }: StartOptions): ProcessSetup {
    this.nodeFlags ??= localNodeFlags(boot, { cwd, bundle: env[BUNDLE_LAYOUT.variable] }, (flag) =>
      this.options.output(boot.id, `runs without the driver's ${flag}, which ${boot.host} lacks`),
    );
    return { cwd, env: withAllocatorSettings({ ...env, ...boot.env }), nodeFlags: this.nodeFlags };
  }

  private startProcess(given: EvaluatorBoot, setup: ProcessSetup, memoryMb?: number): SupervisedProcess {
    const { output, answersHeartbeats: answered } = this.options;
    const heapLimit = memoryMb === undefined ? [] : [`--max-old-space-size=${memoryMb}`];
    const sharesSession = startsPlainly(setup.nodeFlags, setup.env) && canLeadProcessGroup();
    const boot = { ...given, ...this.move, answered, sharesSession };
    const child = new SupervisedProcess({
      entry: 'evaluator-process',
      name: boot.id,
      boot,
      ...setup,
      nodeFlags: [HEAP_START_FLAG, ...setup.nodeFlags, ...heapLimit],
      output,
    });
    this.running.set(boot.id, child);
    return this.watch(child, 'evaluators');
  }

  private startThreadHost(livenessTimeoutMs: number, setup: ProcessSetup): SupervisedProcess {
    let hasLeftovers = false;
    const message = (exit: unknown): void => {
      const { id, code, problem, ownFault, stuck, leftovers = false } = exit as ThreadExit;
      hasLeftovers ||= leftovers;
      const wasLastThread = (): boolean => this.threadHost === host && this.idsIn(host).every((other) => other === id);
      // Only the end of the process removes what a thread has left behind.
      if (hasLeftovers && wasLastThread()) {
        this.threadHost = undefined;
        host.kill();
      }
      const reason = problem ? `failed: ${problem}` : describeEnd({ code });
      this.ended(id, { reason, clean: code === 0, ...(ownFault && { ownFault }), ...(stuck && { silent: true }) });
    };
    const { output, answersHeartbeats: answered } = this.options;
    const boot = { livenessTimeoutMs, answered };
    const host = new SupervisedProcess({
      entry: 'thread-host',
      name: 'threads',
      boot,
      ...setup,
      output,
      message,
    });
    return this.watch(host, 'evaluators');
  }

  private watch(child: SupervisedProcess, role: 'evaluators' | 'driver'): SupervisedProcess {
    this.processes.set(child, role);
    child.exited.then((exit) => {
      this.processes.delete(child);
      // A thread that is starting is not to blame for the end of a host that ran.
      const blame = this.threadHost === child && child.hasBeaten && { ownFault: false };
      if (this.threadHost === child) this.threadHost = undefined;
      const ids = this.idsIn(child);
      const shared =
        ids.length > 1 ? `, with the process that ${listNames(ids)} shared: any of them may be at fault` : '';
      for (const id of ids) this.ended(id, { ...exit, ...blame, reason: exit.reason + shared });
    });
    return child;
  }

  private idsIn(child: SupervisedProcess): string[] {
    return [...this.running].flatMap(([id, owner]) => (owner === child ? id : []));
  }

  private ended(id: string, exit: Exit): void {
    if (this.running.delete(id)) this.options.exit(id, exit);
  }
}
