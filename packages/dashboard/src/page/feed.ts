/** Keeps the page's view up to date. */
import { useEffect, useState } from 'preact/hooks';
import { type LogChunk, SHOWN_LINES, type View, type ViewQuery } from '../views.ts';
import { call, describeProblem } from './api.ts';

/** A view is due every second. */
const SILENCE_MS = 3000;
const RETRY_MS = 1000;
const PAGE_ID = Math.random().toString(36).slice(2);

/** 'silent': an answer is overdue. 'offline': the last request failed. 'exited': the command has sent its last view. */
export type Contact = 'connecting' | 'live' | 'silent' | 'offline' | 'exited';

export interface Feed {
  readonly contact: Contact;
  /** Why it is offline. */
  readonly problem?: string;
  /** The last that came, with all of the log that has come for the same query. */
  readonly view?: View;
  /** What that view answers. */
  readonly query?: ViewQuery;
}

export function useFeed(query: Omit<ViewQuery, 'cursor'>): Feed {
  const [feed, setFeed] = useState<Feed>({ contact: 'connecting' });
  const exited = feed.contact === 'exited';
  useEffect(() => {
    if (exited) return undefined;
    const stopper = new AbortController();
    void poll(query, stopper.signal, (change) => stopper.signal.aborted || setFeed((last) => ({ ...last, ...change })));
    return () => stopper.abort();
  }, [query.job, query.filter, query.span, exited]);
  return feed;
}

async function poll(query: ViewQuery, signal: AbortSignal, update: (change: Feed) => void): Promise<void> {
  let last: View | undefined;
  let paced = false;
  while (!signal.aborted) {
    // A cluster's driver need not report for a tab that nobody sees.
    while (document.hidden && last?.overview.master) {
      await new Promise((resolve) => document.addEventListener('visibilitychange', resolve, { once: true }));
      paced = false;
    }
    const silence = setTimeout(() => update({ contact: 'silent' }), SILENCE_MS);
    try {
      const asked = { ...query, cursor: last?.job?.log?.cursor, page: PAGE_ID, paced: paced ? 'yes' : undefined };
      const view: View = await call<View>('GET', 'view', asked, signal).finally(() => clearTimeout(silence));
      last = { ...view, job: view.job && { ...view.job, log: view.job.log && join(last?.job?.log, view.job.log) } };
      update({ contact: view.last ? 'exited' : 'live', problem: undefined, view: last, query });
      if (view.last) return;
      paced = view.job?.log?.atEnd !== false;
    } catch (error) {
      update({ contact: 'offline', problem: describeProblem(error) });
      paced = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

function join(earlier: LogChunk | undefined, later: LogChunk): LogChunk {
  if (!earlier) return later;
  const sum = (name: keyof LogChunk['counts']): number => earlier.counts[name] + later.counts[name];
  return {
    ...later,
    lines: later.lines.length > 0 ? [...earlier.lines, ...later.lines].slice(-SHOWN_LINES) : earlier.lines,
    dropped: earlier.dropped || later.dropped,
    counts: { read: sum('read'), matched: sum('matched'), cut: sum('cut') },
  };
}
