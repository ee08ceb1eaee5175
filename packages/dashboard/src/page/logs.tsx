import type { LogLine } from '@shoal/cluster';
import { printable } from '@shoal/driver/status';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LogChunk } from '../views.ts';
import { call, usePolling } from './api.ts';
import { formatTime } from './units.ts';

const KEPT_LINES = 1000;

interface Tail {
  readonly lines: readonly (LogLine & { readonly number: number })[];
  readonly cursor: string;
}

async function readOn(job: string, { lines, cursor }: Tail = { lines: [], cursor: '' }): Promise<Tail> {
  const chunk = await call<LogChunk>('GET', 'logs', { job, cursor });
  const next = (lines.at(-1)?.number ?? 0) + 1;
  const added = chunk.lines.map((line, index) => ({ ...line, number: next + index }));
  return { lines: [...lines, ...added].slice(-KEPT_LINES), cursor: chunk.cursor };
}

/** The end of a job's log. It follows new lines unless the reader has scrolled up. */
export function Logs({ jobId }: { jobId: string }): JSX.Element {
  const { lines = [] } = usePolling(jobId, (last: Tail | undefined) => readOn(jobId, last)).value ?? {};
  const [filter, setFilter] = useState('');
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  const shown = lines.filter(({ source, text }) => `${source} ${text}`.toLowerCase().includes(filter.toLowerCase()));
  return (
    <section class="card">
      <header>
        <h3>Log</h3>
        <input
          class="actions"
          type="search"
          placeholder="Filter"
          aria-label="Filter the log"
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </header>
      <div
        class="log"
        role="log"
        ref={box}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          following.current = scrollTop + clientHeight > scrollHeight - 8;
        }}
      >
        {shown.map(({ number, time, source, text }) => (
          <p key={number}>
            <time>{formatTime(time)}</time>
            <b title={source}>{printable(source)}</b>
            <span>{printable(text)}</span>
          </p>
        ))}
      </div>
      {shown.length === 0 && <p class="quiet">{filter ? 'No line matches.' : 'Nothing has been printed.'}</p>}
    </section>
  );
}
