import { randomBytes } from 'node:crypto';
import { basename, extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, messageOf } from '@shoal/base';
import { bundleJob, ClusterClient, type SubmitOptions } from '@shoal/cluster';
import { check, LEAST_CPUS, SETTINGS } from '@shoal/cluster/internal';
import { closingTimeMs, DEFAULT_GRACE_MS } from '@shoal/task';
import { createToken } from '@shoal/wire';
import { ENGINE_WAIT_MS, type Engine, type RunContext } from './engine.ts';
import { engineError } from './engine-error.ts';
import { DRIVER_SHARE } from './head.ts';
import { kubectlOptions } from './kubernetes/kubectl.ts';
import { Kubernetes } from './kubernetes/kubernetes.ts';
import type { KubernetesOptions } from './kubernetes/manifests.ts';
import { Slurm } from './slurm/slurm.ts';
import type { SlurmOptions } from './slurm/srun-command.ts';
import { Tools } from './tools.ts';

export interface EngineRunOptions extends SlurmOptions, KubernetesOptions {
  readonly on: 'slurm' | 'kubernetes';
  readonly job: SubmitOptions;
  readonly startTimeoutMs?: number;
  note(text: string): void;
}

/** As on one machine, evaluators may outnumber cpus. Each still counts, so they are spread evenly. */
const EVALUATOR_SHARE = { cpus: LEAST_CPUS, memoryMb: 64 };
const WORKER_POLL_MS = 100;
const PROGRESS_MS = 10_000;
const LOSS = /lost with worker|SIGKILL|no sign of life/;

/** One job on a cluster of its own, which an engine starts and which lives as long as the job. */
export class EngineRun implements RunContext {
  readonly name: string;
  readonly token = createToken();
  readonly tools: Tools;
  private readonly closer = new AbortController();
  readonly signal: AbortSignal = this.closer.signal;
  readonly note: (text: string) => void;
  started = false;
  private readonly failure = deferred<never>();
  private readonly engine: Engine;
  private starting: Promise<string> | undefined;
  private client: ClusterClient | undefined;

  constructor(
    private readonly path: string,
    private readonly options: EngineRunOptions,
  ) {
    this.name = runName(path);
    this.note = options.note;
    this.tools = new Tools(options.on === 'kubernetes' ? kubectlOptions(this.note) : {});
    this.engine = options.on === 'slurm' ? new Slurm(options, this) : new Kubernetes(options, this);
  }

  describe(): Promise<string> {
    return this.engine.describe();
  }

  fail(error: unknown): void {
    this.failure.reject(error);
  }

  /** Resolves with the exit code that `follow` gives. By then, or by a rejection, nothing is left in the engine. */
  async run(follow: (client: ClusterClient, job: Promise<{ id: string }>) => Promise<number>): Promise<number> {
    const { include, external, ...given } = this.options.job;
    const settings = { ...given, name: this.name, evaluator: EVALUATOR_SHARE, driver: DRIVER_SHARE };
    // First, so that no mistake waits in a queue, and no edit made meanwhile gets into the job.
    const bundle = await bundleJob(this.path, { include, external, platforms: async () => [{ os: 'linux' }] });
    check(SETTINGS, { ...settings, bundle: bundle.id });
    for (const warning of bundle.warnings) this.note(warning);
    try {
      const client = await Promise.race([this.failure.promise, this.startCluster()]);
      this.started = true;
      const job = client.submitBundle(bundle, settings);
      const overdue = this.failure.promise.catch(() => this.awaitClosing(client, job).then(() => 1));
      const exitCode = await Promise.race([follow(client, job), overdue]);
      if (exitCode === 1) await Promise.race([this.failure.promise, this.explain(client)]);
      await Promise.race([this.engine.collect(), overdue]);
      return exitCode;
    } finally {
      await this.stopCluster();
    }
  }

  private async startCluster(): Promise<ClusterClient> {
    const { engine, token, signal } = this;
    const { startTimeoutMs = engine.startTimeoutMs, orphanTimeoutMs } = this.options;
    let up = 0;
    const describeProgress = (): string => `${up} of ${engine.workers} workers are up`;
    const giveUp = (): void =>
      this.fail(engineError(`only ${describeProgress()} after ${Number(startTimeoutMs) / 1000} s`));
    const deadline = startTimeoutMs === undefined ? undefined : setTimeout(giveUp, startTimeoutMs).unref();
    const progress = setInterval(() => up > 0 && this.note(describeProgress()), PROGRESS_MS).unref();
    try {
      this.starting = engine.start();
      const master = await this.starting;
      signal.throwIfAborted();
      const timeouts = { connectTimeoutMs: 60_000, reconnectTimeoutMs: orphanTimeoutMs };
      const client = new ClusterClient({ master, token, ...timeouts, logger: { warn: this.note } });
      this.client = client;
      while (up < engine.workers) {
        await sleep(WORKER_POLL_MS, undefined, { signal });
        up = (await client.workers()).filter(({ host, state }) => host !== this.name && state === 'active').length;
      }
      return client;
    } finally {
      clearTimeout(deadline);
      clearInterval(progress);
    }
  }

  /** The tasks' last lines, and perhaps even the result, may still be on their way. */
  private async awaitClosing(client: ClusterClient, submitted: Promise<{ id: string }>): Promise<void> {
    const detail = submitted.then(({ id }) => client.job(id)).catch(() => undefined);
    const job = await Promise.race([detail, sleep(ENGINE_WAIT_MS, undefined, { ref: false })]);
    // If the master does not answer, no more output can come.
    if (job) await sleep(closingTimeMs(job.settings.graceMs ?? DEFAULT_GRACE_MS), undefined, { ref: false });
  }

  private async explain(client: ClusterClient): Promise<void> {
    const { error } = await client.job(this.name);
    if (LOSS.test(error?.message ?? '')) await this.engine.explainLoss();
  }

  private async stopCluster(): Promise<void> {
    this.closer.abort();
    this.client?.close();
    await this.starting?.catch(() => {});
    await this.engine.stop().catch((error) => this.note(`cannot clean up ${this.name}: ${messageOf(error)}`));
    this.tools.close();
  }
}

/** A DNS label, with room for what Kubernetes adds to it. */
export function runName(path: string): string {
  const words = basename(path, extname(path)).toLowerCase().slice(0, 24);
  return ['shoal', ...(words.match(/[a-z\d]+/g) ?? []), randomBytes(4).toString('hex')].join('-');
}
