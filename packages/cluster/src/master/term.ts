import { setMaxListeners } from 'node:events';
import { deferred, messageOf } from '@shoal/base';
import { STORE_LIMITS, type StateStore } from '@shoal/base/store';
import { ETCD_LIMITS } from '../limits.ts';
import { MetricsHistory, SAMPLE_INTERVAL_MS } from '../metrics/history.ts';
import { MASTER_SOURCE } from '../protocol/views.ts';
import { Allocator } from '../scheduling/allocator.ts';
import { BundleRepository } from './bundle-repository.ts';
import type { MasterContext } from './context.ts';
import { JobTable } from './jobs/job-table.ts';
import { ProcessTable } from './process-table.ts';
import { Records } from './records.ts';
import { samplesOf } from './summaries.ts';
import { WorkerRegistry } from './worker-registry.ts';

const TICK_MS = 250;
/** However often clients ask, metrics are worked out no more often than this. */
const MIN_SAMPLE_INTERVAL_MS = 1000;
const SWEEP_MS = 60_000;

/** A master's time as the leader: everything that it builds from the state, and drops when it leads no more. */
export class Term {
  readonly startedAt = Date.now();
  readonly records: Records;
  readonly allocator: Allocator;
  readonly processes: ProcessTable;
  readonly workers: WorkerRegistry;
  readonly bundles: BundleRepository;
  readonly jobs: JobTable;
  readonly history = new MetricsHistory();
  private readonly closer = new AbortController();
  readonly signal: AbortSignal = this.closer.signal;
  private readonly end = deferred<unknown>();
  /** Resolves when it is closed, with the error if one was the cause. */
  readonly ended = this.end.promise;
  private readonly timers: NodeJS.Timeout[];
  private stepDue = false;
  private sampledAt = 0;

  constructor(
    readonly context: MasterContext,
    store: StateStore,
  ) {
    const { settings, exposed, logs, bundleFiles } = context;
    setMaxListeners(0, this.signal);
    const onDisk = settings.etcd === undefined;
    const limits = onDisk ? STORE_LIMITS : { ...STORE_LIMITS, ...ETCD_LIMITS };
    // Deferred, because a read may fail before this constructor has finished.
    this.records = new Records(store, { limits, folder: context.folder, onDisk }, (error) =>
      queueMicrotask(() => this.close(error)),
    );
    this.allocator = new Allocator({
      ...settings,
      scheduler: settings.scheduler(),
      now: Date.now,
      changed: () => this.stepSoon(),
    });
    const { records, allocator } = this;
    this.processes = new ProcessTable({
      records,
      allocator,
      send: (workerId, message) => this.workers.send(workerId, message),
      ownerOf: (jobId) => this.jobs.live.get(jobId),
    });
    this.workers = new WorkerRegistry({ ...settings, records, allocator, processes: this.processes });
    this.bundles = new BundleRepository(bundleFiles, records, !onDisk);
    const { processes, workers, bundles } = this;
    this.jobs = new JobTable({ ...settings, records, allocator, processes, workers, bundles, logs, exposed });
    this.timers = [
      setInterval(() => this.guard(() => allocator.tick()), TICK_MS),
      setInterval(() => this.guard(() => this.sample()), SAMPLE_INTERVAL_MS),
      setInterval(() => this.guard(() => this.sweep()), Math.min(SWEEP_MS, settings.keepJobsMs)),
    ];
    this.guard(() => {
      if (!onDisk) this.markTakeover();
      this.jobs.begin();
      this.sweep();
    });
  }

  sample(): void {
    const now = Date.now();
    if (!this.context.settings.metrics || Math.abs(now - this.sampledAt) < MIN_SAMPLE_INTERVAL_MS) return;
    this.sampledAt = now;
    this.history.record(now, samplesOf(this));
  }

  /** Ends the term. The jobs go on running, and the store stays open. */
  close(fault?: unknown): void {
    this.end.resolve(fault);
    this.closer.abort();
    for (const timer of this.timers) clearInterval(timer);
    this.workers.stop();
    for (const job of this.jobs.live.values()) job.abandon();
  }

  /** Logs are not in etcd, so a running job's log must say that its beginning is on another master. */
  private markTakeover(): void {
    const text = `the master at ${this.context.address} has taken over: lines that another master took are on its disk`;
    for (const [id, { record }] of this.jobs.live)
      if (record.runs > 0) this.jobs.log(id, '', 0, [[MASTER_SOURCE, text]]);
  }

  private sweep(): void {
    const { bundleFiles, settings } = this.context;
    const warn = (error: unknown): void => settings.logger.warn(`cannot clean up bundles: ${messageOf(error)}`);
    bundleFiles.sweep(this.jobs.sweep(Date.now())).catch(warn);
  }

  /** All that happens in one turn of the event loop shares one pass of the scheduler. */
  private stepSoon(): void {
    if (this.stepDue) return;
    this.stepDue = true;
    setImmediate(() => {
      this.stepDue = false;
      this.guard(() => this.allocator.step());
    });
  }

  private guard(action: () => void): void {
    try {
      if (!this.signal.aborted) action();
    } catch (error) {
      this.close(error);
    }
  }
}
