/** What goes above every page. */
import type { LostWorker } from '@shoal/cluster';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Feed } from './feed.ts';
import { formatMoment } from './units.ts';

export function ContactNotice({ feed }: { feed: Feed }): JSX.Element {
  const text = describeContact(feed);
  // Screen readers announce a change only in an element that was there before.
  return <div role="alert">{text && <p class={feed.contact === 'exited' ? 'note' : 'alert'}>{text}</p>}</div>;
}

function describeContact({ contact, problem, view }: Feed): string {
  const master = view?.overview.master;
  const age = view ? ` What you see is from ${formatMoment(view.time)}.` : '';
  if (contact === 'silent') return `${master ? 'The master' : 'The shoal command'} does not answer.${age}`;
  if (contact === 'offline') return `${problem?.replace(/^./, (first) => first.toUpperCase())}.${age}`;
  if (contact !== 'exited') return '';
  if (master)
    return `shoal ui has exited, and the cluster goes on.${age} Run it again, and open the link that it prints.`;
  return (
    'shoal run has exited, so this page no longer changes. To run the job again, repeat the command and open the link ' +
    'that it prints. On a terminal, the dashboard stays up after the job, until Ctrl-C.'
  );
}

export function LostWorkers({ workers }: { workers: readonly LostWorker[] }): JSX.Element {
  const [dismissedUpTo, setDismissed] = useState(() => Number(sessionStorage.getItem('dismissed')));
  const shown = workers.filter(({ lostAt }) => lostAt > dismissedUpTo);
  const dismiss = (): void => {
    const upTo = Math.max(...shown.map(({ lostAt }) => lostAt));
    sessionStorage.setItem('dismissed', String(upTo));
    setDismissed(upTo);
    document.querySelector('main')?.focus();
  };
  return (
    <div role="status">
      {shown.length > 0 && (
        <div class="alert lost-workers">
          <ul>
            {shown.map(({ id, host, lostAt, reason, processes }) => (
              <li key={id}>
                Worker {id} on {host} was lost at {formatMoment(lostAt)}
                {processes > 0 && `, with ${processes} ${processes === 1 ? 'process' : 'processes'}`}: {reason}.
              </li>
            ))}
          </ul>
          <button type="button" onClick={dismiss}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}
