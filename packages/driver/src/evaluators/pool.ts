import {
  CALL_OPTIONS,
  type CallOptions,
  checkCallOptions,
  checkInteger,
  interruptible,
  invalid,
  ShoalError,
} from '@shoal/base';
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
  type TcpAddress,
} from '@shoal/wire';
import type { DriverCore } from '../core.ts';
import { waitReportMs } from '../groups/stall-watch.ts';
import { logOutput } from '../options.ts';
import type { PlacedRequest, Provider } from '../runtimes/runtime.ts';
import type { EvaluatorRequest } from '../types.ts';
import { EvaluatorHandle, type EvaluatorState } from './evaluator-handle.ts';
import { OfferFeed } from './offers.ts';

export const MAX_EVALUATORS_PER_REQUEST = 2 ** 16;
/** Node cannot start with much less. */
const MIN_MEMORY_MB = 16;
/** How long a restarted driver may take to start. */
const DRIVER_START_MS = 30_000;

/** The evaluators of a job: asks the runtime for them, and takes their control links. */
export class EvaluatorPool {
  /** Allocations under way. */
  requests = 0;
  lastNumber = 0;
  /** Those that died idle, with a service still to stop, and that the job has not heard of. */
  readonly unreported = new Set<EvaluatorHandle>();
  readonly feed = new OfferFeed({
    command: () => this.provider?.offers?.bind(this.provider),
    allocate: (request, offer) => this.allocate(request, offer),
  });
  private readonly evaluators = new Map<string, EvaluatorHandle>();
  private readonly closer = new AbortController();
  private listener: Listener<TcpAddress> | undefined;
  private provider: Provider | undefined;

  constructor(private readonly core: DriverCore) {}

  async open(): Promise<void> {
    const { runtime, isolation, address, tuning, livenessTimeoutMs, recoveryTimeoutMs, stallMs, logger } =
      this.core.settings;
    const pass = this.core.continuity?.pass;
    if (pass && isolation === 'inline') {
      throw invalid('isolation', "'process' or 'thread' when the driver can be restarted", isolation);
    }
    const token = pass?.token ?? createToken();
    const host = address ?? (runtime.exposed ? '' : '127.0.0.1');
    const wanted = { host, port: 0, secure: runtime.exposed || !isLoopback(host) };
    if (isolation !== 'inline') this.listener = await listen(wanted, token, (link) => this.accept(link));
    const boot: JobBoot = {
      token,
      driver: this.listener?.address ?? wanted,
      attempt: pass?.attempt,
      tuning,
      livenessTimeoutMs,
      reconnectTimeoutMs: pass ? livenessTimeoutMs + DRIVER_START_MS + recoveryTimeoutMs : livenessTimeoutMs / 2,
      waitReportMs: waitReportMs(stallMs),
      graceMs: this.core.settings.graceMs,
    };
    this.provider = await runtime.open({
      boot,
      isolation,
      accept: (link) => this.accept(link),
      offer: (event) => this.feed.hear(event),
      exit: (id, exit) => this.evaluators.get(id)?.exited(exit),
      output: (label, line) => logOutput(logger, label, line),
      fail: (error) => this.core.fail(error),
      watch: this.core.status.watch,
    });
  }

  get size(): number {
    return this.evaluators.size;
  }

  all(): EvaluatorHandle[] {
    return [...this.evaluators.values()];
  }

  ids(): string[] {
    return [...this.evaluators.keys()];
  }

  find(id: string): EvaluatorHandle | undefined {
    return this.evaluators.get(id);
  }

  /** Takes over an evaluator from an earlier driver. */
  restore(state: EvaluatorState, session: SessionState): EvaluatorHandle {
    const evaluator = new EvaluatorHandle(state.id, this.core);
    this.evaluators.set(state.id, evaluator);
    evaluator.restore(state, session);
    return evaluator;
  }

  /** The job does not wait for a request that is `expendable`: see `EvaluatorHandle`. */
  async allocate(
    options: EvaluatorRequest & CallOptions,
    offer?: PlacedRequest['offer'],
    expendable = false,
  ): Promise<EvaluatorHandle[]> {
    checkCallOptions(options, ALLOCATE_OPTIONS);
    const request = { ...checkRequest(options), offer };
    this.closer.signal.throwIfAborted();
    const evaluators = Array.from(
      { length: request.count },
      () => new EvaluatorHandle(`evaluator-${++this.lastNumber}`, this.core),
    );
    for (const evaluator of evaluators) {
      evaluator.expendable = expendable;
      this.evaluators.set(evaluator.id, evaluator);
      evaluator.changed();
    }
    const ids = evaluators.map(({ id }) => id);
    const describeWait = (): string =>
      `with ${evaluators.filter(({ contact }) => contact).length} of ${ids.length} evaluators started`;
    if (!expendable) this.requests++;
    try {
      const launched = (this.provider as Provider).launch(ids, request);
      await interruptible(
        Promise.all([launched, ...evaluators.map(({ connected }) => connected.promise)]),
        options,
        describeWait,
      );
      this.closer.signal.throwIfAborted();
      // One that died while the others were starting would otherwise be handed over dead.
      for (const evaluator of evaluators) evaluator.requireAlive();
      for (const evaluator of evaluators) evaluator.handOver();
      for (const evaluator of evaluators) this.core.events.emit('evaluatorAllocated', evaluator);
      return evaluators;
    } catch (error) {
      for (const evaluator of evaluators) evaluator.killBecause('was no longer needed');
      await Promise.all(evaluators.map(({ gone }) => gone.promise));
      throw this.closer.signal.reason ?? error;
    } finally {
      if (!expendable) this.requests--;
      this.core.changed();
    }
  }

  kill(id: string): void {
    if (this.evaluators.has(id)) this.provider?.kill(id);
  }

  remove(id: string): void {
    this.evaluators.delete(id);
    this.core.changed();
  }

  async close(reason: string): Promise<void> {
    this.closer.abort(new ShoalError('DRIVER_CLOSED', `cannot allocate: ${reason}`));
    this.feed.fail(this.closer.signal.reason);
    const living = this.all().filter(({ alive }) => alive);
    await Promise.all(this.all().map((evaluator) => evaluator.shutDown(reason, evaluator.graceMs, true)));
    await this.provider?.close();
    this.listener?.close();
    for (const evaluator of [...this.unreported, ...living]) evaluator.requireServicesStopped();
  }

  private accept(link: Link): void {
    awaitGreeting<EvaluatorGreeting | LivenessProxyGreeting>(link, (greeting) => {
      const evaluator = this.evaluators.get(greeting.id);
      const { continuity } = this.core;
      if (evaluator) continuity?.recovery?.reported(evaluator);
      if (!evaluator) dismiss(link, 'the driver has given this evaluator up');
      else if ('contact' in greeting && greeting.contact) evaluator.attach(continuity?.hold(link) ?? link, greeting);
      else link.destroy();
    });
  }
}

export const ALLOCATE_OPTIONS = ['count', 'memoryMb', 'cpus', 'locations', 'hosts', ...CALL_OPTIONS];

export function checkRequest(request: EvaluatorRequest): EvaluatorRequest {
  const { count, memoryMb, cpus, locations, hosts } = request ?? {};
  checkInteger('count', count, 1, MAX_EVALUATORS_PER_REQUEST);
  if (memoryMb !== undefined) checkInteger('memoryMb', memoryMb, MIN_MEMORY_MB);
  if (cpus !== undefined && !(Number.isFinite(cpus) && cpus > 0)) throw invalid('cpus', 'a positive number', cpus);
  for (const [name, list] of Object.entries({ locations, hosts })) {
    const isList = Array.isArray(list) && list.length > 0 && list.every((item) => typeof item === 'string');
    if (list !== undefined && !isList) throw invalid(name, 'a non-empty array of strings', list);
  }
  return { count, memoryMb, cpus, locations, hosts };
}
