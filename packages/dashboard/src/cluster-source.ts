import type { ClusterClient, JobSummary, LogLine, WorkerSummary } from '@shoal/cluster';
import type { Chart, DashboardSource, JobAction, JobView, Unit, WorkerView } from './views.ts';

const KEPT_LINES = 1000;
/** A job that prints faster than its log can be read must not hold up an answer for ever. */
const MAX_PAGES = 256;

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
      const [{ address }, workers, jobs] = await Promise.all([client.master(), client.workers(), client.jobs()]);
      const views = jobs.map(toJob).reverse();
      const liveFirst = views.sort((left, right) => Number(!!left.endedAt) - Number(!!right.endedAt));
      return { title: address, isCluster: true, workers: workers.map(toWorker), jobs: liveFirst };
    },
    async job(id) {
      const [{ error }, status] = await Promise.all([client.job(id), client.progress(id)]);
      return { status, error: error?.message };
    },
    async logs(id, cursor) {
      let lines: LogLine[] = [];
      for (let pages = 1; ; pages++) {
        const page = await client.logPage(id, cursor);
        lines = [...lines, ...page.lines].slice(-KEPT_LINES);
        cursor = page.cursor;
        if (page.atEnd || pages === MAX_PAGES) return { lines, cursor };
      }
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

function toJob({ id, name, state, principal, attached, submittedAt, endedAt, waiting }: JobSummary): JobView {
  const actions: JobAction[] = attached ? [] : ['restart'];
  if (endedAt === undefined) actions.push('kill');
  return { id, name, state, owner: principal, startedAt: submittedAt, endedAt, note: waiting, actions };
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
