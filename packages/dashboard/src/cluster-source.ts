import type { ClusterClient, ClusterOverview, WorkerSummary } from '@shoal/cluster';
import { excerpt, phaseOf } from '@shoal/status';
import {
  type Chart,
  type DashboardSource,
  type JobAction,
  type JobEntry,
  SHOWN_LINE_LENGTH,
  type Unit,
  type WorkerView,
} from './views.ts';

type SeriesSpec = [label: string, metric: string, state?: string];

const usage = (resource: string): SeriesSpec[] => [
  ['reserved', `shoal_used_${resource}`],
  ['capacity', `shoal_capacity_${resource}`],
];
const CHARTS: readonly { title: string; unit: Unit; series: SeriesSpec[] }[] = [
  { title: 'Cpus', unit: 'count', series: usage('cpus') },
  { title: 'Memory', unit: 'bytes', series: usage('memory_bytes') },
  { title: 'Jobs', unit: 'count', series: ['running', 'queued'].map((state) => [state, 'shoal_jobs', state]) },
  { title: 'Waiting requests', unit: 'count', series: [['requests', 'shoal_queued_requests']] },
];
const PREFIXES = ['shoal_used_', 'shoal_capacity_', 'shoal_jobs', 'shoal_queued_'];

/** A cluster as its client's principal may see it. */
export function clusterSource(client: ClusterClient): DashboardSource {
  return {
    async overview() {
      const overview = await client.overview();
      const { address, startedAt, workers, lostWorkers } = overview;
      const hasEnded = ({ snapshot }: JobEntry): number => Number(snapshot.endedAt !== undefined);
      const jobs = overview.jobs.map((job) => toEntry(job, overview)).reverse();
      jobs.sort((left, right) => hasEnded(left) - hasEnded(right));
      return { master: { address, startedAt }, workers: workers.map(toWorker), lostWorkers, jobs };
    },
    snapshot: (id) => client.snapshot(id),
    async log(id, cursor) {
      const page = await client.logPage(id, cursor);
      return { ...page, lines: page.lines.map((line) => ({ ...line, ...excerpt(line.text, SHOWN_LINE_LENGTH) })) };
    },
    async charts(span) {
      const metrics = (await Promise.all(PREFIXES.map((prefix) => client.metrics(span, { prefix })))).flat();
      const toSeries = ([label, metric, state]: SeriesSpec): Chart['series'][number] => {
        const { points = [] } = metrics.find(({ name, labels }) => name === metric && labels.state === state) ?? {};
        return { label, points: points.map(({ time, value }) => [time, value]) };
      };
      return CHARTS.map((chart) => ({ ...chart, series: chart.series.map(toSeries) }));
    },
    act: async (id, action) => (await client[action](id)).id,
  };
}

function toEntry(job: ClusterOverview['jobs'][number], master: ClusterOverview): JobEntry {
  const { id, name, state, principal, attached, controllable, submittedAt, endedAt, waiting, stopping } = job;
  const snapshot = { state, startedAt: submittedAt, endedAt, waiting, stopping };
  const actions: JobAction[] = controllable && !attached ? ['restart'] : [];
  if (controllable && endedAt === undefined) actions.push('kill');
  const logElsewhere = master.elected && submittedAt < master.startedAt;
  return {
    id,
    name,
    owner: principal,
    snapshot,
    phase: phaseOf(snapshot),
    actions,
    restricted: !controllable,
    logElsewhere,
  };
}

function toWorker({ id, host, location, state, used, capacity }: WorkerSummary): WorkerView {
  return {
    id,
    name: host,
    location,
    note: state === 'active' ? undefined : state,
    use: [
      { label: 'Cpus', used: used.cpus, capacity: capacity.cpus, unit: 'count' },
      { label: 'Memory', used: used.memoryMb * 2 ** 20, capacity: capacity.memoryMb * 2 ** 20, unit: 'bytes' },
    ],
  };
}
