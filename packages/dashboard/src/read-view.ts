import { phaseOf } from '@shoal/status';
import {
  type DashboardSource,
  type JobEntry,
  type JobView,
  type LogChunk,
  type LogEntry,
  passesFilter,
  SHOWN_LINES,
  type View,
  type ViewQuery,
} from './views.ts';

const MAX_LISTED_JOBS = 100;
/** A long log is read over several views, so that the rest of the page is not held up. */
const LOG_READING_MS = 500;

export async function readView(source: DashboardSource, query: ViewQuery): Promise<View> {
  const { jobs, ...rest } = await source.overview();
  const id = query.job ?? (rest.master ? undefined : jobs[0]?.id);
  const entry = jobs.find((job) => job.id === id);
  const job = entry && (await readJob(source, entry, query));
  const charts = id === undefined ? await source.charts?.(query.span ?? 'recent') : undefined;
  // The job was read later than the list, and the two must agree.
  const listed = jobs
    .slice(0, MAX_LISTED_JOBS)
    .map((other) => (other === entry && job ? { ...other, phase: job.phase } : other));
  return { time: Date.now(), overview: { ...rest, jobs: listed, moreJobs: jobs.length - listed.length }, job, charts };
}

async function readJob(source: DashboardSource, entry: JobEntry, query: ViewQuery): Promise<JobView> {
  if (entry.restricted) return entry;
  const snapshot = await source.snapshot(entry.id);
  const actions = entry.actions.filter((action) => action !== 'kill' || snapshot.endedAt === undefined);
  // After the snapshot, so that an ended job comes with the end of its log.
  return { ...entry, snapshot, phase: phaseOf(snapshot), actions, log: await readLog(source, entry.id, query) };
}

async function readLog(source: DashboardSource, id: string, { cursor, filter = '' }: ViewQuery): Promise<LogChunk> {
  const deadline = performance.now() + LOG_READING_MS;
  const counts = { read: 0, matched: 0, cut: 0 };
  let lines: LogEntry[] = [];
  let dropped = false;
  for (;;) {
    const slice = await source.log(id, cursor);
    const matches = slice.lines.filter((line) => passesFilter(line, filter));
    lines = lines.concat(matches).slice(-SHOWN_LINES);
    counts.read += slice.lines.length;
    counts.matched += matches.length;
    counts.cut += slice.lines.filter(({ omitted }) => omitted > 0).length;
    dropped ||= slice.dropped === true;
    cursor = slice.cursor;
    if (slice.atEnd || performance.now() > deadline) return { lines, cursor, atEnd: slice.atEnd, dropped, counts };
  }
}
