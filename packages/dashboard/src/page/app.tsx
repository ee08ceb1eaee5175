import 'uplot/dist/uPlot.min.css';
import './theme.css';
import './layout.css';
import './drawing.css';
import { type JSX, render } from 'preact';
import { useState } from 'preact/hooks';
import type { JobView, Overview } from '../views.ts';
import { call, usePolling } from './api.ts';
import { ClusterPane, Workers } from './cluster-pane.tsx';
import { JobPane } from './job-pane.tsx';
import { formatTime } from './units.ts';

const MAX_LISTED_JOBS = 100;
const MAX_SIDE_WORKERS = 6;

function App(): JSX.Element {
  const { value: overview, problem } = usePolling('overview', () => call<Overview>('GET', 'overview'));
  const [chosen, choose] = useState<string>();
  const { title, isCluster, workers = [], jobs = [] } = overview ?? {};
  const job = isCluster ? jobs.find(({ id }) => id === chosen) : jobs[0];
  return (
    <>
      <nav>
        <h1>
          <img src="/icon.svg" alt="" /> Shoal{' '}
          <span class={problem ? 'badge failed' : 'badge running'}>{problem ? 'offline' : 'live'}</span>
        </h1>
        {isCluster && (
          <button type="button" class="entry" aria-current={!job} onClick={() => choose(undefined)}>
            <b>Cluster</b>
            <small>{title}</small>
          </button>
        )}
        <h2>Jobs</h2>
        {jobs.slice(0, MAX_LISTED_JOBS).map((other) => (
          <JobEntry key={other.id} job={other} current={other === job} choose={choose} />
        ))}
        {overview && jobs.length === 0 && <p class="quiet">None yet. Start one with shoal submit.</p>}
        {jobs.length > MAX_LISTED_JOBS && <p class="quiet">and {jobs.length - MAX_LISTED_JOBS} older ones</p>}
        {job && workers.length > 0 && (
          <>
            <h2>{isCluster ? 'Workers' : 'Hosts'}</h2>
            <Workers workers={isCluster ? workers.slice(0, MAX_SIDE_WORKERS) : workers} />
            {isCluster && workers.length > MAX_SIDE_WORKERS && (
              <p class="quiet">and {workers.length - MAX_SIDE_WORKERS} more, under Cluster</p>
            )}
          </>
        )}
      </nav>
      <main>
        {problem && (
          <p class="alert" role="alert">
            {problem}
          </p>
        )}
        {job ? <JobPane key={job.id} job={job} choose={choose} /> : overview && <ClusterPane overview={overview} />}
      </main>
    </>
  );
}

function JobEntry({ job, current, choose }: { job: JobView; current: boolean; choose(id: string): void }): JSX.Element {
  return (
    <button type="button" class="entry" aria-current={current} onClick={() => choose(job.id)}>
      <b>{job.name}</b>
      <span class={`badge ${job.state}`}>{job.state}</span>
      <small>{[job.owner, formatTime(job.startedAt)].filter(Boolean).join(' · ')}</small>
    </button>
  );
}

render(<App />, document.body);
