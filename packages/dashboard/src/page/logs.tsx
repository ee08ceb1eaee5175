import { counted, formatCount, printable } from '@shoal/status';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type LogChunk, passesFilter, SHOWN_LINE_LENGTH } from '../views.ts';
import { ScrollBox } from './scroll-box.tsx';
import { formatTime } from './units.ts';

const TYPING_MS = 250;

export interface LogSearch {
  /** The filter that the server has applied to the whole log. */
  readonly searched: string;
  search(filter: string): void;
}

interface Props extends LogSearch {
  readonly log: LogChunk;
  readonly elsewhere?: boolean;
}

/** The end of a job's log. It follows new lines unless the reader has scrolled up. */
export function Logs(props: Props): JSX.Element {
  const { log, search } = props;
  const [filter, setFilter] = useState('');
  const box = useRef<HTMLElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  useEffect(() => {
    const timer = setTimeout(() => search(filter), TYPING_MS);
    return () => clearTimeout(timer);
  }, [filter]);
  const firstNumber = log.counts.matched - log.lines.length;
  const shown = log.lines
    .map((line, index) => ({ ...line, number: firstNumber + index }))
    .filter((line) => passesFilter(line, filter));
  return (
    <section class="card">
      <header>
        <h3>Log</h3>
        <input
          class="actions"
          type="search"
          placeholder="Filter"
          aria-label="Filter the log"
          maxLength={200}
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </header>
      {shown.length > 0 && (
        <ScrollBox
          label="Log"
          role="log"
          aria-live="off"
          boxRef={box}
          onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
            following.current = scrollTop + clientHeight > scrollHeight - 8;
          }}
        >
          {shown.map(({ number, time, source, text, omitted }) => (
            <p key={number}>
              <time>{formatTime(time)}</time>
              <b>{printable(source)}</b>
              <span>
                {printable(text)}
                {omitted > 0 && <i>… {counted(omitted, 'more character')}</i>}
              </span>
            </p>
          ))}
        </ScrollBox>
      )}
      <p class="quiet coverage">{describeCoverage(props, filter, shown.length)}</p>
    </section>
  );
}

/** Says what is left out. */
function describeCoverage({ log, searched, elsewhere }: Props, filter: string, shown: number): string {
  const { lines, counts, atEnd, dropped } = log;
  const { read, matched, cut } = counts;
  // The server has yet to answer, or is gone.
  if (filter !== searched) return `${formatCount(shown)} of the ${counted(lines.length, 'line')} on this page match.`;
  return [
    filter && `${formatCount(matched)} of ${counted(read, 'line')} ${matched === 1 ? 'matches' : 'match'}.`,
    !filter && read === 0 && atEnd && !elsewhere && 'Nothing has been printed.',
    matched > shown &&
      `The last ${formatCount(shown)} of ${formatCount(matched)} are shown. Filter to find the others.`,
    !atEnd && 'The rest is still being read.',
    filter && cut > 0 && `Long lines are searched in their first ${formatCount(SHOWN_LINE_LENGTH)} characters.`,
    dropped && 'Earlier lines are no longer kept.',
    elsewhere && 'This job is older than this master’s lead: lines that another master took are on its disk.',
  ]
    .filter(Boolean)
    .join(' ');
}
