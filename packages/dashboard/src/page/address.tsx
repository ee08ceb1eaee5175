/** The address holds the job, so that reloading, Back and bookmarks keep it. */
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';

function addressOf(job: string | undefined): string {
  return job === undefined ? '/' : `/?${new URLSearchParams({ job })}`;
}

function jobInAddress(): string | undefined {
  return new URLSearchParams(location.search).get('job') || undefined;
}

export function useJobInAddress(): string | undefined {
  const [job, setJob] = useState(jobInAddress);
  useEffect(() => addEventListener('popstate', () => setJob(jobInAddress())), []);
  return job;
}

export function navigate(job: string | undefined, how: 'pushState' | 'replaceState' = 'pushState'): void {
  if (job === jobInAddress()) return;
  history[how](null, '', addressOf(job));
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Without a `job`, it leads to the cluster's own page. */
export function EntryLink(props: { job?: string; current: boolean; children: ComponentChildren }): JSX.Element {
  const { job, current, children } = props;
  const follow = (event: MouseEvent): void => {
    // Also with a modifier key: a new tab would not have the token.
    event.preventDefault();
    navigate(job);
  };
  return (
    <a class="entry" href={addressOf(job)} aria-current={current ? 'page' : undefined} onClick={follow}>
      {children}
    </a>
  );
}
