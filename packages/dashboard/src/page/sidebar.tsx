import { counted } from '@shoal/status';
import type { JSX } from 'preact';
import type { Overview } from '../views.ts';
import { EntryLink } from './address.tsx';
import { Workers } from './cluster-pane.tsx';
import type { Contact } from './feed.ts';
import { Badge, shownPhase } from './phase.tsx';
import { formatMoment } from './units.ts';

const MAX_SIDE_WORKERS = 6;

export function Sidebar(props: { overview?: Overview; contact: Contact; current?: string }): JSX.Element {
  const { overview, contact, current } = props;
  const { master, workers = [], jobs = [], moreJobs = 0 } = overview ?? {};
  const listed = master ? workers.slice(0, MAX_SIDE_WORKERS) : workers;
  return (
    <nav data-contact={contact}>
      <button type="button" class="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the page
      </button>
      <header>
        <h1>
          <img src="/icon.svg" alt="" /> Shoal
        </h1>
        <span class={`badge ${contact}`}>{contact === 'silent' ? 'no answer' : contact}</span>
      </header>
      {master && (
        <EntryLink current={current === undefined}>
          <b>Cluster</b>
          <small>{master.address}</small>
        </EntryLink>
      )}
      {overview && <h2>Jobs</h2>}
      {jobs.map((job) => (
        <EntryLink key={job.id} job={job.id} current={job.id === current}>
          <b title={job.name}>{job.name}</b>
          <Badge word={shownPhase(job, contact)} />
          <small>{[job.id, job.owner, formatMoment(job.snapshot.startedAt)].filter(Boolean).join(' · ')}</small>
        </EntryLink>
      ))}
      {master && jobs.length === 0 && <p class="quiet">None yet. Start one with shoal submit.</p>}
      {moreJobs > 0 && <p class="quiet">and {counted(moreJobs, 'older job')}, which shoal jobs lists</p>}
      {current !== undefined && workers.length > 0 && (
        <>
          <h2>{master ? 'Workers' : 'Hosts'}</h2>
          <Workers workers={listed} />
          {workers.length > listed.length && (
            <p class="quiet">and {workers.length - listed.length} more, under Cluster</p>
          )}
        </>
      )}
    </nav>
  );
}
