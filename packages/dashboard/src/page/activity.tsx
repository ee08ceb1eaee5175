import { counted, formatBytes, formatCount, formatRate, type JobStatus } from '@shoal/status';
import type { JSX } from 'preact';
import type { Chart } from '../views.ts';
import { Charts } from './charts.tsx';
import { Groups } from './group-card.tsx';
import { Incidents } from './incidents.tsx';

type Tile = [label: string, figure: string, detail: string];

/** What a job is doing or, once it has `ended`, what it did. */
export function Activity({ status, ended }: { status: JobStatus; ended: boolean }): JSX.Element {
  const { groups, history, losses } = status;
  const unlisted = status.moreGroups + status.forgottenGroups;
  const chartOf = (title: string, unit: Chart['unit'], column: 1 | 2): Chart => ({
    title,
    unit,
    series: [{ label: title, points: history.map((point) => [point[0], point[column]]) }],
  });
  const hasRates = history.some(([, bytes, rounds]) => bytes > 0 || rounds > 0);
  return (
    <>
      <Incidents
        incidents={losses}
        summarize={(count) => `${counted(count, 'evaluator')} lost`}
        describe={({ reason }) => reason}
      />
      <div class="tiles">
        {(ended ? finalTiles(status) : liveTiles(status)).map(([label, figure, detail]) => (
          <section key={label} class="card">
            <small>{label}</small>
            <b>{figure}</b>
            <small>{detail}</small>
          </section>
        ))}
      </div>
      <Groups groups={groups} />
      {unlisted > 0 && <p class="quiet">and {counted(unlisted, 'more group')}, which the totals include</p>}
      {(hasRates || !ended) && (
        <Charts charts={[chartOf('Throughput', 'bytes/s', 1), chartOf('Rounds', 'count/s', 2)]} ended={ended} />
      )}
    </>
  );
}

function liveTiles({ evaluators, hosts, tasks, rounds, roundsPerSecond, bytes, bytesPerSecond }: JobStatus): Tile[] {
  const { ready, starting } = evaluators;
  const where = `on ${counted(new Set(hosts.map(({ name }) => name)).size, 'host')}`;
  return [
    ['Evaluators', formatCount(ready), starting > 0 ? `${formatCount(starting)} more asked for` : where],
    [
      'Running tasks',
      formatCount(tasks.running),
      `${formatCount(tasks.completed)} completed, ${describeUnfinished(tasks)}`,
    ],
    ['Rounds', formatRate(roundsPerSecond), `${formatCount(rounds)} in all`],
    ['Throughput', `${formatBytes(bytesPerSecond)}/s`, `${formatBytes(bytes)} in all`],
  ];
}

function finalTiles({ evaluators, tasks, rounds, bytes }: JobStatus): Tile[] {
  return [
    ['Evaluators', formatCount(evaluators.peak), 'at most'],
    ['Completed tasks', formatCount(tasks.completed), describeUnfinished(tasks)],
    ['Rounds', formatCount(rounds), 'in all'],
    ['Sent', formatBytes(bytes), 'in all'],
  ];
}

function describeUnfinished({ failed, stopped }: JobStatus['tasks']): string {
  return `${formatCount(failed)} failed${stopped > 0 ? `, ${formatCount(stopped)} stopped` : ''}`;
}
