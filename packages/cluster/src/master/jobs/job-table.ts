import { EventEmitter, once } from 'node:events';
import { messageOf, ShoalError } from '@shoal/base';
import type { Change } from '@shoal/base/store';
import { encode } from '@shoal/codec';
import type { Logger } from '@shoal/driver';
import type { JobStatus } from '@shoal/status';
import { createToken } from '@shoal/wire';
import { LIMITS } from '../../limits.ts';
import { type JobSettings, MASTER_SOURCE } from '../../protocol/views.ts';
import type { BundleRepository } from '../bundle-repository.ts';
import type { JobLogs } from '../job-logs.ts';
import type { Principal } from '../principals.ts';
import { AttachedJob } from './attached-job.ts';
import {
  type Attachment,
  type Ending,
  JOB_PREFIX,
  type JobRecord,
  type JobServices,
  livePrefix,
} from './job-record.ts';
import { failure, type LiveJob } from './live-job.ts';
import { encodeStatus } from './stored-status.ts';
import { SubmittedJob } from './submitted-job.ts';

const RESULT_PREFIX = 'result/';
const STATUS_PREFIX = 'status/';
/** Of the keys that an ended job has. */
const KEPT_PREFIXES = [JOB_PREFIX, RESULT_PREFIX, STATUS_PREFIX];
/** A result or an error up to this size is exempt from the quota, so that every job can end. */
const SMALL_ENDING_BYTES = 4096;
/** With the longest keys, and a result beside them, this is still within etcd's limit for one write. */
const ERASED_PER_WRITE = 2048;

export interface JobTableServices extends Omit<JobServices, 'note' | 'ended'> {
  readonly logs: JobLogs;
  readonly bundles: BundleRepository;
  readonly logger: Logger;
  readonly keepJobs: number;
  readonly keepJobsMs: number;
}

/** Every job that the master knows, oldest first. */
export class JobTable {
  readonly all = new Map<string, JobRecord>();
  readonly live = new Map<string, LiveJob>();
  private readonly liveNames = new Map<string, JobRecord>();
  /** Those whose bundles are being stored. */
  private readonly arriving = new Set<{ readonly bundle: string }>();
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
    for (const record of kept) this.register(record);
  }

  /** Starts or resumes the live jobs, once the rest of the master is in place. */
  begin(): void {
    // An earlier master may have died while it erased an ended job's keys.
    this.writeInParts(this.services.records.erasing('live/').filter(([key]) => !this.live.has(key.split('/')[1])));
    for (const job of [...this.live.values()]) job.begin();
    this.services.logs.keepOnly((jobId) => this.all.has(jobId));
  }

  /** By id, or by name: the latest that the principal may control, which is the live one if it may control that. */
  find(reference: string, asker: Principal): JobRecord {
    const named = (): JobRecord | undefined =>
      [...this.all.values()].findLast((record) => record.settings.name === reference && mayControl(asker, record));
    const direct = this.all.get(reference) ?? this.liveNames.get(reference);
    const record = direct && mayControl(asker, direct) ? direct : (named() ?? direct);
    if (!record) throw new ShoalError('NOT_FOUND', `the master knows no job ${reference}`);
    if (!mayControl(asker, record))
      throw new ShoalError('UNAUTHORIZED', `job ${reference} belongs to ${record.principal}`);
    return record;
  }

  /** Returns the job that is already there if the same principal has given this id before. */
  async add(id: string, principal: string, settings: JobSettings, attachment?: Attachment): Promise<JobRecord> {
    // An object of its own, since restarts of one job share their settings.
    const arrival = { bundle: settings.bundle };
    this.arriving.add(arrival);
    try {
      if (!this.all.has(id)) await this.services.bundles.retain(settings.bundle);
      return this.admit(id, principal, settings, attachment);
    } finally {
      this.arriving.delete(arrival);
      if (this.all.get(id)?.settings !== settings) this.releaseBundles();
    }
  }

  log(jobId: string, sender: string, number: number, lines: [source: string, text: string][]): void {
    const { logs, records } = this.services;
    const job = this.live.get(jobId);
    if (!job) return;
    try {
      logs.append(jobId, sender, number, lines, (bytes, heldBytes) => records.quota.admitFile(bytes, heldBytes));
    } catch (error) {
      job.fail(error as ShoalError);
    }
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

  /** Of an ended job, if its driver sent one and there was room for it. */
  lastStatusOf(jobId: string): JobStatus | undefined {
    return this.services.records.get<JobStatus>(STATUS_PREFIX + jobId);
  }

  /** Forgets the ended jobs that are too old or too many, and returns the bundles of the rest. */
  sweep(now: number, roomBytes = 0): Set<string> {
    const { records, logs, keepJobs, keepJobsMs } = this.services;
    const ended = [...this.all.values()].flatMap(({ id, endedAt }) => (endedAt ? [{ id, endedAt }] : []));
    let resultBytes = roomBytes;
    for (const [rank, { id, endedAt }] of ended.sort((a, b) => b.endedAt - a.endedAt).entries()) {
      for (const prefix of KEPT_PREFIXES) resultBytes += records.store.get(prefix + id)?.length ?? 0;
      if (rank < keepJobs && now - endedAt < keepJobsMs && resultBytes <= LIMITS.keptResultBytes) continue;
      this.all.delete(id);
      records.write(KEPT_PREFIXES.map((prefix) => [prefix + id, undefined]));
      logs.remove(id);
    }
    return bundlesOf(this.all);
  }

  private admit(id: string, principal: string, settings: JobSettings, attachment?: Attachment): JobRecord {
    const known = this.all.get(id);
    if (known?.principal === principal) return known;
    if (known) throw new ShoalError('DUPLICATE_JOB', `the id ${id} is taken`);
    const namesake = this.liveNames.get(settings.name);
    if (namesake) {
      throw new ShoalError('DUPLICATE_JOB', `job ${namesake.id} is still live under the name ${settings.name}`);
    }
    if (this.live.size >= LIMITS.liveJobs) {
      throw new ShoalError('LIMIT_EXCEEDED', `a master takes at most ${LIMITS.liveJobs} live jobs`);
    }
    this.services.workers.requirePlatform(settings.native);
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
    const entry: Change[] = [[JOB_PREFIX + id, encode(record)]];
    this.services.records.quota.admit(entry);
    this.services.records.write(entry);
    this.services.logger.info(`job ${id} (${settings.name}) came from ${principal}`);
    this.register(record)?.begin();
    return record;
  }

  private releaseBundles(): void {
    const arriving = Array.from(this.arriving, ({ bundle }) => bundle);
    this.services.bundles.release(() => new Set([...bundlesOf(this.liveNames), ...arriving]));
  }

  private register(record: JobRecord): LiveJob | undefined {
    this.all.set(record.id, record);
    if (record.endedAt !== undefined) return undefined;
    const job = record.attachment ? new AttachedJob(record, this.forJobs) : new SubmittedJob(record, this.forJobs);
    this.live.set(record.id, job);
    this.liveNames.set(record.settings.name, record);
    return job;
  }

  private end(jobId: string, ending: Ending): void {
    const { workers, logger } = this.services;
    const { record, workerIds, status } = this.live.get(jobId) as LiveJob;
    this.live.delete(jobId);
    this.liveNames.delete(record.settings.name);
    try {
      this.recordEnd(record, ending);
    } catch (error) {
      this.recordEnd(record, failure('failed', error as ShoalError));
    }
    this.recordStatus(jobId, status.latest);
    this.releaseBundles();
    for (const workerId of workerIds) workers.send(workerId, { type: 'jobEnded', jobId });
    logger.info(`job ${jobId} (${record.settings.name}) ${record.state}`);
    for (const event of ['log', 'end']) this.changes.emit(`${event}/${jobId}`);
  }

  /** Throws, with nothing written, if there is no room for the result or the error. */
  private recordEnd(record: JobRecord, { state, error, json }: Ending): void {
    const { records } = this.services;
    const { id } = record;
    const result = json === undefined ? undefined : encode(json);
    const errorBytes = error ? encode(error).length : 0;
    if (errorBytes > LIMITS.resultBytes) {
      const problem = `the job's error has ${errorBytes} bytes, and a master keeps at most ${LIMITS.resultBytes}`;
      throw new ShoalError('LIMIT_EXCEEDED', `${problem}. It begins: ${String(error?.message).slice(0, 200)}`);
    }
    const bytes = errorBytes + (result?.length ?? 0);
    if (bytes > 2 ** 20) this.sweep(Date.now(), bytes);
    const end = { state, error, endedAt: Date.now() };
    // The largest first, so that the write which adds the result also frees the supervisor's copy of it.
    const held = records.store.entries(livePrefix(id)).sort(([, a], [, b]) => b.length - a.length);
    const changes: Change[] = [
      [JOB_PREFIX + id, encode({ ...record, ...end })],
      [RESULT_PREFIX + id, result],
      ...held.map(([key]): Change => [key, undefined]),
    ];
    if (bytes > SMALL_ENDING_BYTES) records.quota.admit(changes.slice(0, ERASED_PER_WRITE));
    Object.assign(record, end);
    this.writeInParts(changes);
  }

  /** A job ends without its status where the store has no room for it. */
  private recordStatus(jobId: string, status: JobStatus | undefined): void {
    const { records, logger } = this.services;
    const bytes = encodeStatus(status);
    if (!bytes) return;
    const changes: Change[] = [[STATUS_PREFIX + jobId, bytes]];
    try {
      records.quota.admit(changes);
      records.write(changes);
    } catch (error) {
      logger.warn(`the final figures of job ${jobId} are not kept: ${messageOf(error)}`);
    }
  }

  private writeInParts(changes: Change[]): void {
    for (let at = 0; at < changes.length; at += ERASED_PER_WRITE) {
      this.services.records.write(changes.slice(at, at + ERASED_PER_WRITE));
    }
  }
}

function bundlesOf(records: ReadonlyMap<string, JobRecord>): Set<string> {
  return new Set(Array.from(records.values(), ({ settings }) => settings.bundle));
}

export function mayControl({ name, role }: Principal, { principal }: JobRecord): boolean {
  return role === 'admin' || name === principal;
}
