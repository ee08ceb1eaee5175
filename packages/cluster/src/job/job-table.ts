import { EventEmitter, once } from 'node:events';
import { encode } from '@shoal/codec';
import type { Logger } from '@shoal/driver';
import { createToken, ShoalError } from '@shoal/wire';
import { LIMITS } from '../limits.ts';
import { type JobSettings, MASTER_SOURCE } from '../link/views.ts';
import type { BundleShelf } from '../master/bundle-shelf.ts';
import type { JobLogs } from '../master/job-logs.ts';
import type { Principal } from '../master/principals.ts';
import { AttachedJob } from './attached-job.ts';
import {
  type Attachment,
  type Ending,
  JOB_PREFIX,
  type JobRecord,
  type JobServices,
  livePrefix,
} from './job-record.ts';
import type { LiveJob } from './live-job.ts';
import { SubmittedJob } from './submitted-job.ts';

const RESULT_PREFIX = 'result/';

export interface JobTableServices extends Omit<JobServices, 'note' | 'ended'> {
  readonly logs: JobLogs;
  readonly bundles: BundleShelf;
  readonly logger: Logger;
  readonly keepJobs: number;
  readonly keepJobsMs: number;
}

/** Every job that the master knows, oldest first. */
export class JobTable {
  readonly records = new Map<string, JobRecord>();
  readonly live = new Map<string, LiveJob>();
  private readonly liveNames = new Map<string, JobRecord>();
  /** Emits `log/ID` and `end/ID`. */
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly forJobs: JobServices;

  constructor(private readonly services: JobTableServices) {
    this.forJobs = {
      ...services,
      note: (jobId, text) => this.log(jobId, '', 0, [[MASTER_SOURCE, text]]),
      ended: (jobId, ending) => this.end(jobId, ending),
    };
    const kept = services.records.list<JobRecord>(JOB_PREFIX).sort((a, b) => a.submittedAt - b.submittedAt);
    for (const record of kept) this.enter(record);
  }

  /** Sets the live jobs going, once the rest of the master is in place. */
  begin(): void {
    for (const job of [...this.live.values()]) job.begin();
    this.services.logs.keepOnly((jobId) => this.records.has(jobId));
  }

  /** By id, or by name: the latest that the principal may control, which is the live one if it may control that. */
  find(reference: string, asker: Principal): JobRecord {
    const named = (): JobRecord | undefined =>
      [...this.records.values()].findLast((record) => record.settings.name === reference && mayControl(asker, record));
    const direct = this.records.get(reference) ?? this.liveNames.get(reference);
    const record = direct && mayControl(asker, direct) ? direct : (named() ?? direct);
    if (!record) throw new ShoalError('NOT_FOUND', `the master knows no job ${reference}`);
    if (!mayControl(asker, record))
      throw new ShoalError('UNAUTHORIZED', `job ${reference} belongs to ${record.principal}`);
    return record;
  }

  /** Returns the job that is already there if the same principal has given this id before. */
  async add(id: string, principal: string, settings: JobSettings, attachment?: Attachment): Promise<JobRecord> {
    if (!this.records.has(id)) await this.services.bundles.secure(settings.bundle);
    const known = this.records.get(id);
    if (known?.principal === principal) return known;
    if (known) throw new ShoalError('DUPLICATE_JOB', `the id ${id} is taken`);
    const namesake = this.liveNames.get(settings.name);
    if (namesake) {
      throw new ShoalError('DUPLICATE_JOB', `job ${namesake.id} is still live under the name ${settings.name}`);
    }
    if (this.live.size >= LIMITS.liveJobs) {
      throw new ShoalError('LIMIT_EXCEEDED', `a master takes at most ${LIMITS.liveJobs} live jobs`);
    }
    const start = attachment ? ({ state: 'running', runs: 1 } as const) : ({ state: 'queued', runs: 0 } as const);
    const record = {
      id,
      principal,
      settings,
      attachment,
      submittedAt: Date.now(),
      keeperToken: createToken(),
      ...start,
    };
    this.services.records.put(JOB_PREFIX + id, record);
    this.services.logger.info(`job ${id} (${settings.name}) came from ${principal}`);
    this.enter(record)?.begin();
    return record;
  }

  log(jobId: string, sender: string, number: number, lines: [source: string, text: string][]): void {
    if (!this.live.has(jobId)) return;
    this.services.logs.append(jobId, sender, number, lines);
    this.changes.emit(`log/${jobId}`);
  }

  /** Resolves when the job's log grows or the job ends. */
  onceLogged(jobId: string, signal: AbortSignal): Promise<unknown> {
    return once(this.changes, `log/${jobId}`, { signal });
  }

  async ended(jobId: string, signal: AbortSignal): Promise<void> {
    if (this.live.has(jobId)) await once(this.changes, `end/${jobId}`, { signal });
  }

  resultOf(jobId: string): string | undefined {
    return this.services.records.get<string>(RESULT_PREFIX + jobId);
  }

  /** Forgets the ended jobs that are too old or too many, and returns the bundles of the rest. */
  sweep(now: number, roomBytes = 0): Set<string> {
    const { records, logs, keepJobs, keepJobsMs } = this.services;
    const ended = [...this.records.values()].flatMap(({ id, endedAt }) => (endedAt ? [{ id, endedAt }] : []));
    let resultBytes = roomBytes;
    for (const [rank, { id, endedAt }] of ended.sort((a, b) => b.endedAt - a.endedAt).entries()) {
      resultBytes += records.store.get(RESULT_PREFIX + id)?.length ?? 0;
      if (rank < keepJobs && now - endedAt < keepJobsMs && resultBytes <= LIMITS.keptResultBytes) continue;
      this.records.delete(id);
      records.write([JOB_PREFIX, RESULT_PREFIX].map((prefix) => [prefix + id, undefined]));
      logs.remove(id);
    }
    return bundlesOf(this.records);
  }

  private enter(record: JobRecord): LiveJob | undefined {
    this.records.set(record.id, record);
    if (record.endedAt !== undefined) return undefined;
    const job = record.attachment ? new AttachedJob(record, this.forJobs) : new SubmittedJob(record, this.forJobs);
    this.live.set(record.id, job);
    this.liveNames.set(record.settings.name, record);
    return job;
  }

  private end(jobId: string, { state, error, json }: Ending): void {
    const { records, workers, bundles, logger } = this.services;
    const { record, workerIds } = this.live.get(jobId) as LiveJob;
    Object.assign(record, { state, error, endedAt: Date.now() });
    this.live.delete(jobId);
    this.liveNames.delete(record.settings.name);
    if (json && json.length > 2 ** 20) this.sweep(Date.now(), json.length);
    records.write([
      [JOB_PREFIX + jobId, encode(record)],
      [RESULT_PREFIX + jobId, json === undefined ? undefined : encode(json)],
      ...records.erasing(livePrefix(jobId)),
    ]);
    bundles.release(() => bundlesOf(this.liveNames));
    for (const workerId of workerIds) workers.send(workerId, { type: 'jobEnded', jobId });
    logger.info(`job ${jobId} (${record.settings.name}) ${state}`);
    for (const event of ['log', 'end']) this.changes.emit(`${event}/${jobId}`);
  }
}

function bundlesOf(records: ReadonlyMap<string, JobRecord>): Set<string> {
  return new Set(Array.from(records.values(), ({ settings }) => settings.bundle));
}

function mayControl({ name, role }: Principal, { principal }: JobRecord): boolean {
  return role === 'admin' || name === principal;
}
