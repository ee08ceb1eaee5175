import { formatDuration } from '@shoal/status';
import type { JSX } from 'preact';
import { useErrorBoundary, useState } from 'preact/hooks';
import type { JobAction, JobView } from '../views.ts';
import { Activity } from './activity.tsx';
import { navigate } from './address.tsx';
import { call, describeProblem } from './api.ts';
import type { Contact } from './feed.ts';
import { type LogSearch, Logs } from './logs.tsx';
import { Outcome } from './outcome.tsx';
import { Badge, shownPhase } from './phase.tsx';

const VERBS: Record<JobAction, string> = { kill: 'Kill', restart: 'Restart' };

export function JobPane(props: { job: JobView; time: number; contact: Contact } & LogSearch): JSX.Element {
  const { job, time, contact } = props;
  const { startedAt, endedAt, waiting, status } = job.snapshot;
  const [refusal, setRefusal] = useState<string>();
  const act = (action: JobAction): void => {
    if (!confirm(`${VERBS[action]} ${job.name}?`)) return;
    setRefusal(undefined);
    // The button is about to go.
    document.querySelector('main')?.focus();
    call<string>('POST', action, { job: job.id }).then(
      (next) => next === job.id || navigate(next),
      (error) => setRefusal(describeProblem(error)),
    );
  };
  // A status comes from the job's own process, and a malformed one must not remove the Kill button.
  const [fault] = useErrorBoundary();
  const alert = refusal ?? (fault && 'The status of this job cannot be shown.');
  return (
    <>
      <header>
        <h2>{job.name}</h2>
        <span role="status">
          <Badge word={shownPhase(job, contact)} />
        </span>
        <span class="quiet">
          <time>{formatDuration((endedAt ?? time) - startedAt)}</time> · <code>{job.id}</code>
        </span>
        <span class="actions">
          {contact !== 'exited' &&
            job.actions.map((action) => (
              <button
                key={action}
                type="button"
                class={action}
                aria-disabled={contact !== 'live'}
                onClick={() => contact === 'live' && act(action)}
              >
                {VERBS[action]}
              </button>
            ))}
        </span>
      </header>
      {alert && (
        <p class="alert" role="alert">
          {alert}
        </p>
      )}
      {waiting && <p class="notice">The job is {waiting}</p>}
      {job.restricted ? (
        <p class="note">
          This job belongs to {job.owner}. Only they or an admin can see more of it, kill it or restart it.
        </p>
      ) : (
        endedAt !== undefined && <Outcome snapshot={job.snapshot} />
      )}
      {status && !fault && <Activity status={status} ended={endedAt !== undefined} />}
      {job.log && <Logs {...props} log={job.log} elsewhere={job.logElsewhere} />}
    </>
  );
}
