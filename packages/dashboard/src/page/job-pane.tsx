import { counted, formatBytes, formatCount, formatDuration, formatRate, type JobStatus } from '@shoal/driver/status';
import type { JSX } from 'preact';
import { useErrorBoundary, useState } from 'preact/hooks';
import type { Chart, JobAction, JobReport, JobView } from '../views.ts';
import { call, usePolling } from './api.ts';
import { Charts } from './charts.tsx';
import { GroupCard } from './group-card.tsx';
import { Logs } from './logs.tsx';

const VERBS: Record<JobAction, string> = { kill: 'Kill', restart: 'Restart' };

export function JobPane({ job, choose }: { job: JobView; choose(id: string): void }): JSX.Element {
  const { value, problem } = usePolling(job.id, async (last: JobReport | undefined) => {
    const report = await call<JobReport>('GET', 'job', { job: job.id });
    return { ...report, status: report.status ?? last?.status };
  });
  const { status, error } = value ?? {};
  const [refusal, setRefusal] = useState<string>();
  const act = (action: JobAction): void => {
    if (!confirm(`${VERBS[action]} ${job.name}?`)) return;
    setRefusal(undefined);
    call<string>('POST', action, { job: job.id }).then(choose, ({ message }) => setRefusal(message));
  };
  // A status comes from the job's own process, and a malformed one must not remove the Kill button.
  const [fault] = useErrorBoundary();
  const alert =
    refusal ?? error ?? (fault && 'The status of this job cannot be shown.') ?? (value ? undefined : problem);
  return (
    <>
      <header>
        <h2>{job.name}</h2>
        <span class={`badge ${job.state}`}>{job.state}</span>
        <span class="quiet">{formatDuration((job.endedAt ?? Date.now()) - job.startedAt)}</span>
        <span class="actions">
          {job.actions.map((action) => (
            <button key={action} type="button" class={action} onClick={() => act(action)}>
              {VERBS[action]}
            </button>
          ))}
        </span>
      </header>
      {alert && <p class="alert">{alert}</p>}
      {job.note && <p class="notice">{job.note}</p>}
      {status && !fault && <Activity status={status} />}
      <Logs jobId={job.id} />
    </>
  );
}

function Activity({ status }: { status: JobStatus }): JSX.Element {
  const { evaluators, tasks, groups, moreGroups, history } = status;
  const starting =
    evaluators.starting > 0 ? `${evaluators.starting} starting` : `on ${counted(hostsOf(status), 'host')}`;
  const tiles = [
    ['Evaluators', formatCount(evaluators.ready), starting],
    ['Running tasks', formatCount(tasks.running), `${formatCount(tasks.completed)} completed, ${tasks.failed} failed`],
    ['Rounds', formatRate(status.roundsPerSecond), `${formatCount(status.rounds)} in all`],
    ['Throughput', `${formatBytes(status.bytesPerSecond)}/s`, `${formatBytes(status.bytes)} in all`],
  ];
  const chartOf = (title: string, unit: Chart['unit'], column: 1 | 2): Chart => ({
    title,
    unit,
    series: [{ label: title, points: history.map((point) => [point[0], point[column]]) }],
  });
  return (
    <>
      <div class="tiles">
        {tiles.map(([label, figure, detail]) => (
          <section key={label} class="card">
            <small>{label}</small>
            <b>{figure}</b>
            <small>{detail}</small>
          </section>
        ))}
      </div>
      <div class="groups">
        {groups.map((group) => (
          <GroupCard key={group.id} group={group} />
        ))}
      </div>
      {moreGroups > 0 && <p class="quiet">and {counted(moreGroups, 'more group')}</p>}
      <Charts charts={[chartOf('Throughput', 'bytes/s', 1), chartOf('Rounds', 'count/s', 2)]} />
    </>
  );
}

function hostsOf({ hosts }: JobStatus): number {
  return new Set(hosts.map(({ name }) => name)).size;
}
