import { finalSnapshot, JOB_STATES, type JobSnapshot } from '@shoal/status';
import { describeFailure } from '@shoal/status/failure';
import { reviveError } from '@shoal/wire';
import type { Labels, Sample } from '../metrics/sample.ts';
import type { ClusterOverview, JobDetail, JobSummary, MasterSummary } from '../protocol/views.ts';
import { type Resources, total } from '../scheduling/resources.ts';
import type { MasterContext } from './context.ts';
import type { Ending, JobRecord, JobServices } from './jobs/job-record.ts';
import { type JobTable, mayControl } from './jobs/job-table.ts';
import { describeSettings, HIDDEN } from './options.ts';
import type { Principal } from './principals.ts';

/** The parts of a term that are summarized. */
interface ClusterState extends Pick<JobServices, 'allocator' | 'processes' | 'workers'> {
  readonly context: MasterContext;
  readonly startedAt: number;
  readonly jobs: JobTable;
}

export function summarizeJob({ jobs, processes }: ClusterState, record: JobRecord): JobSummary {
  const { id, principal, state, submittedAt, endedAt, runs, attachment } = record;
  const { name, priority = 0 } = record.settings;
  const usage = total(processes.of(id).map(({ resources }) => resources));
  const live = jobs.live.get(id);
  const now = { usage, waiting: live?.describeWait(), stopping: live?.stopping || undefined };
  return { id, name, principal, state, attached: !!attachment, priority, submittedAt, endedAt, runs, ...now };
}

export function snapshotOf(cluster: ClusterState, record: JobRecord): JobSnapshot {
  const { jobs } = cluster;
  const { id, state, submittedAt: startedAt, endedAt, waiting, stopping } = summarizeJob(cluster, record);
  if (endedAt === undefined) return { state, startedAt, waiting, stopping, status: jobs.live.get(id)?.status.poll() };
  const error = record.error && describeFailure(reviveError({ ...record.error, encoded: undefined }));
  const ending = { state: state as Ending['state'], endedAt, json: jobs.resultOf(id), error };
  return finalSnapshot({ startedAt, status: jobs.lastStatusOf(id) }, ending);
}

export function summarizeCluster(cluster: ClusterState, caller: Principal): ClusterOverview {
  const { context, startedAt, workers } = cluster;
  const jobs = Array.from(cluster.jobs.all.values(), (record) => ({
    ...summarizeJob(cluster, record),
    controllable: mayControl(caller, record),
  }));
  const elected = context.settings.etcd !== undefined;
  return {
    address: context.address,
    startedAt,
    elected,
    workers: workers.list(),
    lostWorkers: workers.listLost(),
    jobs,
  };
}

export function describeJob(cluster: ClusterState, record: JobRecord): JobDetail {
  const { id, settings, error } = record;
  const env = Object.fromEntries(Object.keys(settings.env ?? {}).map((name) => [name, HIDDEN]));
  const processes = cluster.processes.of(id).map(({ id, workerId, resources }) => ({ id, workerId, ...resources }));
  return { ...summarizeJob(cluster, record), settings: { ...settings, env }, processes, error };
}

export function summarizeMaster({ context, startedAt, workers, jobs, allocator }: ClusterState): MasterSummary {
  const active = workers.list().filter(({ state }) => state === 'active');
  return {
    address: context.address,
    startedAt,
    workers: active.length,
    liveJobs: jobs.live.size,
    queuedRequests: allocator.queued,
    capacity: total(active.map(({ capacity }) => capacity)),
    used: total(active.map(({ used }) => used)),
    config: describeSettings(context.settings),
  };
}

/** The current value of every metric. */
export function samplesOf(cluster: ClusterState): Sample[] {
  const { workers, queuedRequests, capacity, used } = summarizeMaster(cluster);
  const records = [...cluster.jobs.all.values()];
  const { user, system } = process.cpuUsage();
  return [
    { name: 'shoal_workers', value: workers, help: 'Workers that take work' },
    { name: 'shoal_queued_requests', value: queuedRequests, help: 'Requests that wait for resources' },
    { name: 'shoal_grants_total', value: cluster.processes.started, kind: 'counter', help: 'Processes placed' },
    { name: 'shoal_master_memory_bytes', value: process.memoryUsage.rss(), help: 'Resident memory' },
    { name: 'shoal_master_cpu_seconds_total', value: (user + system) / 1e6, kind: 'counter', help: 'Cpu time' },
    ...measure('shoal_capacity', capacity, {}),
    ...measure('shoal_used', used, {}),
    ...JOB_STATES.map((state) => ({
      name: 'shoal_jobs',
      labels: { state },
      value: records.filter((record) => record.state === state).length,
      help: 'Jobs that the master knows',
    })),
    ...cluster.workers
      .list()
      .flatMap(({ id, capacity, used }) => [
        ...measure('shoal_worker_capacity', capacity, { worker: id }),
        ...measure('shoal_worker_used', used, { worker: id }),
      ]),
    ...[...cluster.jobs.live.values()].flatMap(({ record }) => {
      const { id, name, principal, usage } = summarizeJob(cluster, record);
      return measure('shoal_job_used', usage, { job_id: id, name, principal });
    }),
  ];
}

function measure(stem: string, { cpus, memoryMb }: Resources, labels: Labels): Sample[] {
  return [
    { name: `${stem}_cpus`, value: cpus, labels },
    { name: `${stem}_memory_bytes`, value: memoryMb * 2 ** 20, labels },
  ];
}
