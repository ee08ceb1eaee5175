import 'uplot/dist/uPlot.min.css';
import './theme.css';
import './layout.css';
import './job.css';
import './drawing.css';
import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ChartSpan } from '../views.ts';
import { navigate, useJobInAddress } from './address.tsx';
import { ClusterPane } from './cluster-pane.tsx';
import { useFeed } from './feed.ts';
import { JobPane } from './job-pane.tsx';
import { ContactNotice, LostWorkers } from './notices.tsx';
import { shownPhase } from './phase.tsx';
import { Sidebar } from './sidebar.tsx';

function App(): JSX.Element {
  const jobId = useJobInAddress();
  const [span, setSpan] = useState<ChartSpan>('recent');
  const [search, setSearch] = useState({ jobId, filter: '' });
  const feed = useFeed({ job: jobId, filter: search.jobId === jobId ? search.filter : '', span });
  const { view, query, contact } = feed;
  const arrived = view && (query?.job === jobId || view.job?.id === jobId) ? view : undefined;
  const job = arrived?.job;
  const title = job ? `${job.name}: ${shownPhase(job, contact)} · Shoal` : 'Shoal';
  useEffect(() => {
    document.title = title;
  }, [title]);
  useEffect(() => {
    // Without a cluster, the bare link leads to the latest run.
    if (job && jobId === undefined && !view?.overview.master) navigate(job.id, 'replaceState');
  }, [job?.id, jobId]);
  useEffect(() => setSearch({ jobId, filter: '' }), [jobId]);
  return (
    <>
      <Sidebar overview={view?.overview} contact={contact} current={job?.id ?? jobId} />
      <main tabIndex={-1} data-contact={contact}>
        <ContactNotice feed={feed} />
        {view && <LostWorkers workers={view.overview.lostWorkers} />}
        {arrived && job && (
          <JobPane
            key={job.id}
            job={job}
            time={arrived.time}
            contact={contact}
            searched={query?.filter ?? ''}
            search={(filter) => setSearch({ jobId, filter })}
          />
        )}
        {arrived?.charts && <ClusterPane view={arrived} span={span} setSpan={setSpan} />}
        {arrived && !job && jobId !== undefined && (
          <p class="notice">There is no job {jobId} here. Only the latest jobs that have ended are kept.</p>
        )}
        {view && !arrived && <p class="quiet">{contact === 'live' ? 'Loading…' : 'This page cannot be loaded now.'}</p>}
      </main>
    </>
  );
}

render(<App />, document.body);
