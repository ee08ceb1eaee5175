import { counted } from '@shoal/driver/status';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Chart, ChartSpan, Overview, WorkerView } from '../views.ts';
import { call, usePolling } from './api.ts';
import { Charts } from './charts.tsx';
import { formatIn } from './units.ts';

const SPANS: readonly [ChartSpan, string][] = [
  ['recent', '5 minutes'],
  ['history', '3 days'],
];

export function ClusterPane({ overview: { title, workers } }: { overview: Overview }): JSX.Element {
  const [span, setSpan] = useState<ChartSpan>('recent');
  const { value: charts = [] } = usePolling(span, () => call<Chart[]>('GET', 'charts', { span }));
  return (
    <>
      <header>
        <h2>Cluster</h2>
        <span class="quiet">
          {title} · {counted(workers.length, 'worker')}
        </span>
        <span class="actions">
          {SPANS.map(([value, label]) => (
            <button key={value} type="button" aria-pressed={value === span} onClick={() => setSpan(value)}>
              {label}
            </button>
          ))}
        </span>
      </header>
      <Charts charts={charts} />
      <h3>Workers</h3>
      {workers.length === 0 && <p class="quiet">None yet. Start one with shoal worker.</p>}
      <Workers workers={workers} />
    </>
  );
}

export function Workers({ workers }: { workers: readonly WorkerView[] }): JSX.Element {
  return (
    <div class="workers">
      {workers.map(({ id, name, location, note, use }) => (
        <section key={id} class="card worker">
          <p>
            <b title={id}>{name}</b>
            {note ? <span class="badge queued">{note}</span> : <small>{location === '/' ? '' : location}</small>}
          </p>
          {use.map(({ label, used, capacity, unit }) => (
            <label key={label}>
              <small>{label}</small>
              <small>
                {formatIn(unit, used)} / {formatIn(unit, capacity)}
              </small>
              <progress value={used} max={capacity || 1} />
            </label>
          ))}
        </section>
      ))}
    </div>
  );
}
