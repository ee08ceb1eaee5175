import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkDuration, deferred, messageOf, normalizeLocation, type ShoalError } from '@shoal/base';
import { BundleStore, currentPlatform, prepareRoot, SWEEP_MS, sweepFolders } from '@shoal/bundle';
import type { Logger } from '@shoal/driver';
import type { TraceTarget } from '@shoal/status/trace';
import { describeAddress, resolvePorts } from '@shoal/wire';
import { type Endpoint, type EndpointOptions, findEndpoint } from '../protocol/endpoint.ts';
import { DEFAULT_MASTER_TIMEOUT_MS, type MasterAddresses, MasterLink } from '../protocol/master-link.ts';
import type { ProcessKey, StartOrder, ToWorker } from '../protocol/messages.ts';
import type { Params } from '../protocol/schemas.ts';
import type { WorkerSpec } from '../scheduling/ledger.ts';
import { describeResources } from '../scheduling/resources.ts';
import { measureCapacity } from './capacity.ts';
import { ReportQueue } from './report-queue.ts';
import { WorkerJob } from './worker-job.ts';

const LAST_REPORT_MS = 1000;

/** For `startWorker`. */
export interface WorkerOptions extends EndpointOptions {
  /** Default: what its affinity and cgroups allow. */
  readonly cpus?: number;
  /** Default: what its cgroups allow. */
  readonly memoryMb?: number;
  /** Such as '/dc1/rack2'. Default '/'. */
  readonly location?: string;
  /** What `hosts` in a request matches. Default: the host name. */
  readonly host?: string;
  /** The ports that other hosts can dial here, such as '50000-50999'. Default: SHOAL_PORTS, or each job's own. */
  readonly ports?: string;
  /** For cached bundles and jobs' work folders. Default: one under the temporary folder. */
  readonly directory?: string;
  /** Where a job's processes work, given the folder of its bundle. Default: an empty folder of the job's own. */
  readonly workingFolder?: (bundle: string) => string | undefined;
  /** How long it goes on without a master. Default 60,000. */
  readonly masterTimeoutMs?: number;
  readonly logger?: Logger;
}

/** What `startWorker` returns. It keeps the process alive until `stop`. */
export interface Worker extends WorkerSpec {
  /** Resolves after `stop`, and rejects if the master stays away or turns it down. Its processes are gone by then. */
  readonly ended: Promise<void>;
  /**
   * Takes no more work, aborts the signals of its tasks, and kills what still runs after `graceMs` (default 0). With
   * 'job', each job has its own `graceMs`.
   */
  stop(options?: { graceMs?: number | 'job' }): Promise<void>;
}

/** Resolves once it has registered. The drivers that it runs write to `trace`, so that is for a cluster with one job. */
export async function startWorker(options: WorkerOptions = {}, trace?: TraceTarget): Promise<Worker> {
  const { host = hostname(), masterTimeoutMs = DEFAULT_MASTER_TIMEOUT_MS } = options;
  checkDuration('masterTimeoutMs', masterTimeoutMs);
  const endpoint = findEndpoint(options);
  const ports = resolvePorts(options.ports);
  const measured = measureCapacity();
  const spec = {
    id: `${host.replace(/\W+/g, '-').replace(/^-/, '').slice(0, 64) || 'worker'}-${randomBytes(4).toString('hex')}`,
    host,
    location: normalizeLocation(options.location),
    platform: currentPlatform(),
    capacity: { cpus: options.cpus ?? measured.cpus, memoryMb: options.memoryMb ?? measured.memoryMb },
  };
  const root = resolve(await prepareRoot(options.directory));
  const bundles = await BundleStore.open(join(root, 'bundles'));
  const folder = join(root, 'work', spec.id);
  const worker = new RunningWorker(spec, { ...options, endpoint, ports, trace, masterTimeoutMs, bundles, folder });
  await Promise.race([worker.registered.promise, worker.ended]);
  return { ...spec, ended: worker.ended, stop: ({ graceMs = 0 } = {}) => worker.stop(graceMs) };
}

interface WorkerConfig extends Pick<WorkerOptions, 'ports' | 'workingFolder' | 'logger'> {
  readonly trace?: TraceTarget;
  readonly endpoint: Endpoint;
  readonly masterTimeoutMs: number;
  readonly bundles: BundleStore;
  readonly folder: string;
}

/** Starts and kills what the master says. Nothing that runs depends on the link, so it survives a change of master. */
class RunningWorker {
  readonly registered = deferred();
  private readonly end = deferred();
  readonly ended = this.end.promise;
  private readonly jobs = new Map<string, WorkerJob>();
  /** From the order to start until the master has recorded the end. */
  private readonly processes = new Map<string, ProcessKey>();
  private readonly drained = deferred();
  private readonly reports = new ReportQueue((report) => this.deliver(report));
  private readonly link: MasterLink<ToWorker>;
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_MS);
  private swept: Promise<unknown> | undefined;
  private masterHost = '';
  private leaving = false;
  private closing = false;

  constructor(
    private readonly spec: WorkerSpec,
    private readonly config: WorkerConfig,
  ) {
    const { endpoint, masterTimeoutMs, logger } = config;
    this.link = new MasterLink(endpoint, {
      connectTimeoutMs: masterTimeoutMs,
      reconnectTimeoutMs: masterTimeoutMs,
      connected: (addresses) => this.register(addresses),
      searching: (why) => logger?.warn(`${why}; trying for ${masterTimeoutMs / 1000} s`),
      event: (event) => this.handle(event),
      failed: (error) => void this.close(error),
    });
  }

  private get lossReason(): string {
    return `was lost with worker ${this.spec.id}: it was stopped`;
  }

  async stop(graceMs: number | 'job'): Promise<void> {
    const limitMs = graceMs === 'job' ? undefined : graceMs;
    checkDuration('graceMs', limitMs);
    this.leaving = true;
    this.link.tell('leave', {});
    if (limitMs !== 0) await this.drain(limitMs);
    await this.close();
    await this.ended.catch(() => {});
  }

  private async drain(limitMs: number | undefined): Promise<void> {
    if (this.processes.size === 0) return;
    const jobs = [...this.jobs.values()];
    for (const job of jobs) job.evict(this.lossReason, limitMs);
    // The jobs' own timers are set first, so they kill, and say so, before this one ends.
    const longestMs = limitMs ?? Math.max(0, ...jobs.map((job) => job.graceMs));
    await Promise.race([this.drained.promise, sleep(longestMs, undefined, { ref: false })]);
  }

  private register({ master, ownHost: address }: MasterAddresses): void {
    const { spec, leaving } = this;
    this.masterHost = master.host;
    const state = { address, leaving, processes: [...this.processes.values()], jobs: [...this.jobs.keys()] };
    const onRegistered = (): void => {
      const offer = `${describeResources(spec.capacity)} at ${spec.location}`;
      this.config.logger?.info(`worker ${spec.id} registered with ${describeAddress(master)}: ${offer}`);
      this.registered.resolve();
      this.sweep();
    };
    this.link.introduce('register', { ...spec, ...state }).then(onRegistered, (error) => this.close(error));
  }

  private handle(order: ToWorker): void {
    if (order.type === 'start') this.start(order);
    else if (order.type === 'kill') this.jobs.get(order.key[0])?.kill(order.key[1]);
    else if (order.type === 'jobEnded') void this.closeJob(order.jobId, 'was killed, because its job has ended');
    else this.jobs.get(order.jobId)?.handle(order);
  }

  private start(order: StartOrder): void {
    const { key, bundle } = order;
    if (this.closing || this.processes.has(key.join('/'))) return;
    const [jobId] = key;
    const { id: machine, host, location } = this.spec;
    const { endpoint, masterTimeoutMs, bundles, folder } = this.config;
    const job =
      this.jobs.get(jobId) ??
      new WorkerJob(bundle, join(folder, jobId), {
        place: { host, location, machine },
        masters: { addresses: endpoint.addresses, giveUpAfterMs: masterTimeoutMs },
        ports: this.config.ports,
        trace: this.config.trace,
        masterHost: () => this.masterHost,
        workingFolder: this.config.workingFolder,
        unpack: (id) => bundles.unpack(id, () => this.link.call('getBundle', { id })),
        output: (source, text) => this.reports.line(jobId, source, text),
        exit: (id, exit) => this.reports.exit([jobId, id], exit),
      });
    this.jobs.set(jobId, job);
    this.processes.set(key.join('/'), key);
    void job.start(order);
  }

  private async deliver(report: Params<'report'>): Promise<void> {
    await this.link.call('report', report).catch((error) => this.close(error));
    for (const [jobId, id] of report.exits) this.processes.delete(`${jobId}/${id}`);
    if (this.leaving && this.processes.size === 0) this.drained.resolve();
  }

  private async closeJob(jobId: string, reason: string): Promise<void> {
    await this.jobs
      .get(jobId)
      ?.close(reason)
      .catch((error) => this.warnCleanupFailed(error));
    this.jobs.delete(jobId);
  }

  private sweep(): void {
    const { bundles, folder } = this.config;
    const inUse = Array.from(this.jobs.values(), ({ bundle }) => bundle);
    // Other workers may sweep the same bundles, and only know when each was last used.
    const marks = inUse.map((id) => bundles.has(id));
    this.swept = Promise.all([sweepFolders(folder), bundles.sweep(inUse), ...marks]).catch((error) =>
      this.warnCleanupFailed(error),
    );
  }

  private warnCleanupFailed(error: unknown): void {
    this.config.logger?.warn(`cannot clean up: ${messageOf(error)}`);
  }

  private async close(failure?: ShoalError): Promise<void> {
    if (this.closing) return;
    this.closing = true;
    clearInterval(this.sweeper);
    await Promise.all([...this.jobs.keys()].map((jobId) => this.closeJob(jobId, this.lossReason)));
    if (!failure) await Promise.race([this.reports.flushed(), sleep(LAST_REPORT_MS, undefined, { ref: false })]);
    this.link.close();
    await this.swept;
    await rm(this.config.folder, { recursive: true, force: true }).catch((error) => this.warnCleanupFailed(error));
    if (failure) this.end.reject(failure);
    else this.end.resolve();
  }
}
