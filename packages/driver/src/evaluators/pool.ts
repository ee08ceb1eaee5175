import { type CallOptions, checkCallOptions, interruptible, invalid, requireEntries, ShoalError } from '@shoal/base';
import { waitReportMs } from '@shoal/registry';
import type { Watch } from '@shoal/status';
import type { EvaluatorGreeting, JobBoot, LivenessProxyGreeting } from '@shoal/task';
import {
  awaitGreeting,
  createToken,
  dismiss,
  isLoopback,
  type Link,
  type Listener,
  listen,
  type SessionState,
  socketBeside,
  type TcpAddress,
} from '@shoal/wire';
import { CpuProfiles } from '../debugging/cpu-profiles.ts';
import { InspectedTask } from '../debugging/inspected-task.ts';
import type { Events } from '../events.ts';
import type { JobLifecycle } from '../lifecycle.ts';
import { logOutput, type Settings } from '../options.ts';
import type { DriverCredentials } from '../restart/supervisor-protocol.ts';
import type { PlacedRequest, Provider } from '../runtimes/runtime.ts';
import type { TaskBoard } from '../tasks/task-board.ts';
import type { EvaluatorRequest } from '../types.ts';
import { EvaluatorHandle, type EvaluatorOwner, type SavedEvaluator } from './evaluator-handle.ts';
import { OfferFeed } from './offers.ts';
import { ALLOCATE_OPTIONS, checkRequest } from './request.ts';
import { SiteFinder } from './site-finder.ts';

/** How long a restarted driver may take to start. */
const DRIVER_START_MS = 30_000;

/** What the pool of a driver that can be restarted needs. */
export interface PoolPersistence {
  readonly credentials: DriverCredentials;
  readonly recovery: { dialled(evaluator: EvaluatorHandle): void } | undefined;
  /** Wraps a link so that it sends nothing before the driver's state is durable. */
  journaled(link: Link): Link;
  changed(evaluator: EvaluatorHandle): void;
  ended(evaluator: EvaluatorHandle): void;
}

type PoolObserver = EvaluatorOwner['observer'] & {
  ended(evaluator: EvaluatorHandle): void;
  /** The job's last evaluator has gone, and its provider is still open. */
  closed(): void;
};

/** The evaluators of a job: asks the runtime for them, and takes their control links. */
export class EvaluatorPool implements EvaluatorOwner {
  persistence: PoolPersistence | undefined;
  inspected: InspectedTask | undefined;
  profiles: CpuProfiles | undefined;
  lastNumber = 0;
  readonly unreported = new Set<EvaluatorHandle>();
  readonly feed = new OfferFeed(
    () => this.provider?.offers?.bind(this.provider),
    (request, offer) => this.allocate(request, { offer }),
  );
  readonly sites = new SiteFinder((line) => this.settings.logger.warn(line));
  private readonly evaluators = new Map<string, EvaluatorHandle>();
  private readonly closer = new AbortController();
  private readonly listeners: Listener[] = [];
  private provider: Provider | undefined;

  constructor(
    readonly settings: Settings,
    readonly lifecycle: JobLifecycle,
    readonly events: Events,
    readonly tasks: TaskBoard,
    readonly observer: PoolObserver,
  ) {}

  async open(watch: Watch): Promise<void> {
    const { runtime, isolation, address, tuning, livenessTimeoutMs, recoveryTimeoutMs, stallMs, logger } =
      this.settings;
    const { graceMs, env, execArgv, inheritedFlags, inspectTask, cpuProf } = this.settings;
    const credentials = this.persistence?.credentials;
    if (credentials && isolation === 'inline') {
      throw invalid('isolation', "'process' or 'thread' when the driver can be restarted", isolation);
    }
    if (isolation !== 'inline') requireEntries();
    if (cpuProf !== undefined) this.profiles = new CpuProfiles(cpuProf, logger);
    if (inspectTask !== undefined) this.inspected = new InspectedTask(inspectTask, () => this.all(), logger);
    const token = credentials?.token ?? createToken();
    const host = address ?? (runtime.exposed ? '' : '127.0.0.1');
    const wanted = { host, port: 0, secure: runtime.exposed || !isLoopback(host) };
    const boot: JobBoot = {
      token,
      driver: isolation === 'inline' ? wanted : await this.listen(wanted, token),
      ports: this.settings.ports,
      plaintext: this.settings.plaintext,
      attempt: credentials?.attempt,
      tuning,
      livenessTimeoutMs,
      reconnectTimeoutMs: credentials ? livenessTimeoutMs + DRIVER_START_MS + recoveryTimeoutMs : livenessTimeoutMs / 2,
      waitReportMs: waitReportMs(stallMs),
      graceMs,
      env,
      execArgv,
      inheritedFlags,
      inspectTask,
      profilesCpu: cpuProf !== undefined,
    };
    this.provider = await runtime.open({
      boot,
      isolation,
      accept: (link) => this.accept(link),
      offer: (event) => this.feed.hear(event),
      exit: (id, exit) => this.evaluators.get(id)?.exited(exit),
      output: (label, line) => logOutput(logger, label, line),
      fail: (error) => this.lifecycle.fail(error),
      watch,
    });
  }

  get size(): number {
    return this.evaluators.size;
  }

  all(): EvaluatorHandle[] {
    return [...this.evaluators.values()];
  }

  find(id: string): EvaluatorHandle | undefined {
    return this.evaluators.get(id);
  }

  /** Takes over an evaluator from an earlier driver. */
  restore(saved: SavedEvaluator, session: SessionState): EvaluatorHandle {
    // One that the job was never given ends with its driver, as a daemon does.
    const evaluator = this.add(saved.id, !saved.facts.allocated);
    evaluator.restore(saved, session);
    if (evaluator.contact) this.sites.restore(evaluator.host, evaluator.contact);
    return evaluator;
  }

  async allocate(
    options: EvaluatorRequest & CallOptions,
    { offer, daemon = false }: { offer?: PlacedRequest['offer']; daemon?: boolean } = {},
  ): Promise<EvaluatorHandle[]> {
    checkCallOptions(options, ALLOCATE_OPTIONS);
    const request = { ...checkRequest(options), offer };
    this.closer.signal.throwIfAborted();
    const launched = this.launch(request, options, daemon);
    if (!daemon) this.lifecycle.hold(launched);
    return launched;
  }

  kill(id: string): void {
    if (this.evaluators.has(id)) this.provider?.kill(id);
  }

  remove(evaluator: EvaluatorHandle): void {
    this.evaluators.delete(evaluator.id);
    this.profiles?.evaluatorEnded(evaluator);
    this.observer.ended(evaluator);
    this.lifecycle.workEnded();
    this.persistence?.ended(evaluator);
  }

  async close(reason: string): Promise<void> {
    this.closer.abort(new ShoalError('DRIVER_CLOSED', `cannot allocate: ${reason}`));
    this.feed.fail(this.closer.signal.reason);
    const living = this.all().filter(({ alive }) => alive);
    await Promise.all(this.all().map((evaluator) => evaluator.shutDown(reason, true)));
    this.observer.closed();
    this.inspected?.close();
    await this.provider?.close();
    for (const listener of this.listeners) listener.close();
    for (const evaluator of [...this.unreported, ...living]) evaluator.requireServicesStopped();
    this.profiles?.requireWritten();
  }

  private async listen(wanted: TcpAddress, token: string): Promise<TcpAddress> {
    const accept = (link: Link): void => this.accept(link);
    const listener = await listen(wanted, token, accept, { ports: this.settings.ports });
    this.listeners.push(listener);
    const socket = socketBeside(listener.address, token);
    if (socket) this.listeners.push(await listen(socket, token, accept));
    return listener.address;
  }

  private add(id: string, daemon: boolean): EvaluatorHandle {
    const evaluator = new EvaluatorHandle(id, daemon, this);
    this.evaluators.set(id, evaluator);
    return evaluator;
  }

  private async launch(request: PlacedRequest, options: CallOptions, daemon: boolean): Promise<EvaluatorHandle[]> {
    const ids = Array.from({ length: request.count }, () => `evaluator-${++this.lastNumber}`);
    const evaluators = ids.map((id) => this.add(id, daemon));
    for (const evaluator of evaluators) evaluator.changed();
    const describeWait = (): string =>
      `with ${evaluators.filter(({ contact }) => contact).length} of ${ids.length} evaluators started`;
    try {
      const launched = (this.provider as Provider).launch(ids, request);
      const started = Promise.all([launched, ...evaluators.map(({ connected }) => connected.promise)]);
      await interruptible(started, options, describeWait);
      this.closer.signal.throwIfAborted();
      // One that died while the others were starting would otherwise be handed over dead.
      for (const { failure } of evaluators) if (failure) throw failure;
      for (const evaluator of evaluators) evaluator.handOver();
      for (const evaluator of evaluators) this.events.emit('evaluatorAllocated', evaluator);
      return evaluators;
    } catch (error) {
      for (const evaluator of evaluators) evaluator.discard();
      await Promise.all(evaluators.map(({ gone }) => gone.promise));
      throw this.closer.signal.reason ?? error;
    }
  }

  private accept(link: Link): void {
    awaitGreeting<EvaluatorGreeting | LivenessProxyGreeting>(link, (greeting) => {
      const evaluator = this.evaluators.get(greeting.id);
      if (!evaluator) return dismiss(link, 'the driver has given this evaluator up');
      this.persistence?.recovery?.dialled(evaluator);
      if ('step' in greeting && greeting.step && !this.inspected?.runsOn(evaluator))
        evaluator.onLongStep?.(greeting.step);
      // A liveness proxy only shows that its busy evaluator is there.
      if (!('contact' in greeting && greeting.contact)) return link.destroy();
      evaluator.attach(this.persistence && !evaluator.daemon ? this.persistence.journaled(link) : link, greeting);
    });
  }
}
