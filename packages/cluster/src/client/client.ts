import { basename, extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import {
  type CallOptions,
  checkCallOptions,
  checkDuration,
  checkOptionNames,
  interruptible,
  ShoalError,
} from '@shoal/base';
import type { Bundle, Platform } from '@shoal/bundle';
import type { BundleOptions } from '@shoal/bundle/job';
import type { Logger } from '@shoal/driver';
import type { JobSnapshot, JobStatus } from '@shoal/status';
import { reviveError } from '@shoal/wire';
import type { Series, Tier } from '../metrics/history.ts';
import { type Endpoint, type EndpointOptions, findEndpoint } from '../protocol/endpoint.ts';
import { newJobId } from '../protocol/job-id.ts';
import { DEFAULT_MASTER_TIMEOUT_MS, MasterLink } from '../protocol/master-link.ts';
import type { Answer } from '../protocol/messages.ts';
import type { Method, Params } from '../protocol/schemas.ts';
import type {
  ClusterOverview,
  JobDetail,
  JobEnd,
  JobSettings,
  JobSummary,
  LogLine,
  LogPage,
  MasterSummary,
  WorkerSummary,
} from '../protocol/views.ts';

const RATE_PAUSE_MS = 200;

/** For `new ClusterClient`. */
export interface ClientOptions extends EndpointOptions {
  /** How long to look for a master at first. Default 5,000. */
  readonly connectTimeoutMs?: number;
  /** How long calls wait for a master that has gone away. Default 60,000. */
  readonly reconnectTimeoutMs?: number;
  /** Hears that the master is away, and of what may not work in a bundle. Default: none. */
  readonly logger?: Pick<Logger, 'warn'>;
}

export interface LogOptions {
  readonly follow?: boolean;
  readonly signal?: AbortSignal;
}

/** For `client.submit`. The `name` defaults to the file's. */
export type SubmitOptions = Partial<Omit<JobSettings, 'bundle' | 'native'>> &
  Pick<BundleOptions, 'include' | 'external'>;

/** Talks to whichever master leads. Calls wait out a change of master. A job is named by its id or its name. */
export class ClusterClient implements Disposable {
  readonly #endpoint: Endpoint;
  readonly #options: ClientOptions;
  #link: MasterLink | undefined;
  #closed = false;

  /** Dials on the first call, and keeps the process alive from then until `close`. */
  constructor(options: ClientOptions = {}) {
    checkOptionNames(options, ['master', 'token', 'connectTimeoutMs', 'reconnectTimeoutMs', 'logger']);
    checkDuration('connectTimeoutMs', options.connectTimeoutMs);
    checkDuration('reconnectTimeoutMs', options.reconnectTimeoutMs);
    this.#endpoint = findEndpoint(options);
    this.#options = options;
  }

  /** Bundles the job file and queues the job, by default under the file's name. Resolves once that is durable. */
  async submit(file: string | URL, { include, external, ...settings }: SubmitOptions = {}): Promise<JobSummary> {
    const path = file instanceof URL || file.startsWith('file:') ? fileURLToPath(file) : file;
    const platforms = async (): Promise<Platform[]> => (await this.workers()).map(({ platform = {} }) => platform);
    const bundling = import('@shoal/bundle/job').then(({ bundleJob }) =>
      bundleJob(path, { include, external, platforms }),
    );
    this.#connect();
    const bundle = await bundling;
    for (const warning of bundle.warnings) this.#options.logger?.warn(warning);
    return this.submitBundle(bundle, { ...settings, name: settings.name ?? basename(path, extname(path)) });
  }

  /** The same for what `bundleJob` has made. */
  async submitBundle(
    bundle: Bundle & Pick<JobSettings, 'native'>,
    settings: Omit<JobSettings, 'bundle'>,
  ): Promise<JobSummary> {
    const link = this.#connect();
    await uploadBundle(link, bundle);
    return link.call('submit', { id: newJobId(), settings: { native: bundle.native, ...settings, bundle: bundle.id } });
  }

  /** Resolves when the job has ended, in whatever way. */
  wait(job: string, options: CallOptions = {}): Promise<JobEnd> {
    checkCallOptions(options);
    const ending = this.#idOf(job).then((id) => this.#call('wait', { job: id }));
    return interruptible(ending, options, () => `waiting for job ${job}`);
  }

  /** What the job returned, after a trip through JSON. Rejects with the job's error. */
  async result(job: string, options?: CallOptions): Promise<unknown> {
    const { json = 'null', error } = await this.wait(job, options);
    if (error) throw reviveError(error);
    return JSON.parse(json);
  }

  /** Resolves once nothing of the job runs. A job that has ended stays as it is. */
  async kill(job: string): Promise<JobSummary> {
    return this.#call('kill', { job: await this.#idOf(job) });
  }

  /** Kills the job if it is live, and submits the same again. Resolves with the new job. */
  async restart(job: string): Promise<JobSummary> {
    return this.#call('restart', { job: await this.#idOf(job), id: newJobId() });
  }

  /** One job, with its settings and processes. */
  job(job: string): Promise<JobDetail> {
    return this.#call('job', { job });
  }

  /**
   * Where a job stands or, once it has ended, its final figures and the start of its result or error. A live job's
   * driver reports only while it is asked, so the first answer has no `status`.
   */
  snapshot(job: string): Promise<JobSnapshot> {
    return this.#call('snapshot', { job });
  }

  /** The `status` of a live job's snapshot. */
  async progress(job: string): Promise<JobStatus | undefined> {
    const { endedAt, status } = await this.snapshot(job);
    return endedAt === undefined ? status : undefined;
  }

  /** The workers, those that were lost lately, and the jobs, all at one moment. */
  overview(): Promise<ClusterOverview> {
    return this.#call('overview', {});
  }

  /** Live and ended, oldest first. */
  jobs(): Promise<JobSummary[]> {
    return this.#call('jobs', {});
  }

  workers(): Promise<WorkerSummary[]> {
    return this.#call('workers', {});
  }

  /** The load and settings of the master that leads. */
  master(): Promise<MasterSummary> {
    return this.#call('master', {});
  }

  /** 'recent' is five minutes at 15 s, and 'history' 72 hours at 1 h. `prefix` is that of the series' names. */
  metrics(tier: Tier = 'latest', { prefix }: { prefix?: string } = {}): Promise<Series[]> {
    return this.#call('metrics', { tier, prefix });
  }

  /** The job's output so far or, with `follow`, until it ends. */
  async *logs(job: string, options: LogOptions = {}): AsyncGenerator<LogLine> {
    for await (const lines of this.logPages(job, options)) yield* lines;
  }

  /** The same, as many lines at a time as there are. */
  async *logPages(job: string, options: LogOptions = {}): AsyncGenerator<readonly LogLine[]> {
    checkOptionNames(options, ['follow', 'signal']);
    const id = await this.#idOf(job);
    yield* logPages(this.#connect(), id, options);
  }

  /** One page of the output, from where an earlier one ended or from the start. */
  logPage(job: string, cursor?: string): Promise<LogPage> {
    return this.#call('logs', { job, cursor });
  }

  /** Calls that are still waiting reject. */
  close(): void {
    this.#closed = true;
    this.#link?.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** A call is repeated on a new link, and by then a name may mean another job. */
  async #idOf(job: string): Promise<string> {
    return (await this.job(job)).id;
  }

  async #call<M extends Method>(method: M, params: Params<M>): Promise<Answer<M>> {
    return this.#connect().call(method, params);
  }

  /** A link that has given up is replaced, so a long-lived client recovers when the master does. */
  #connect(): MasterLink {
    if (this.#closed) throw new ShoalError('DRIVER_CLOSED', 'the client is closed');
    const { connectTimeoutMs = 5000, reconnectTimeoutMs = DEFAULT_MASTER_TIMEOUT_MS, logger } = this.#options;
    if (!this.#link || this.#link.closed) {
      const searching = (why: string): void => logger?.warn(why);
      this.#link = new MasterLink(this.#endpoint, { connectTimeoutMs, reconnectTimeoutMs, searching });
    }
    return this.#link;
  }
}

type Calling = Pick<MasterLink, 'call'>;

export async function uploadBundle(link: Calling, { id, bytes }: Bundle): Promise<void> {
  if (!(await link.call('hasBundle', { id }))) await link.call('putBundle', { id, bytes });
}

export async function* logPages(
  link: Calling,
  jobId: string,
  { follow = false, signal }: LogOptions,
): AsyncGenerator<readonly LogLine[]> {
  for (let cursor: string | undefined; ; ) {
    const asking = link.call('logs', { job: jobId, cursor, follow });
    const page = await interruptible(asking, { signal }, () => '').catch((error: ShoalError) => {
      if (error.code !== 'RATE_LIMITED') throw error;
      return sleep(RATE_PAUSE_MS, undefined);
    });
    if (!page) continue;
    if (page.lines.length > 0) yield page.lines;
    if (follow ? page.complete : page.atEnd) return;
    cursor = page.cursor;
  }
}
