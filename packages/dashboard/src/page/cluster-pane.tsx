import { counted } from '@shoal/status';
import type { JSX } from 'preact';
import type { ChartSpan, View, WorkerView } from '../views.ts';
import { Charts } from './charts.tsx';
import { Badge } from './phase.tsx';
import { formatIn, formatMoment } from './units.ts';

const SPANS: readonly [ChartSpan, string][] = [
  ['recent', '5 minutes'],
  ['history', '3 days'],
];

export function ClusterPane(props: { view: View; span: ChartSpan; setSpan(span: ChartSpan): void }): JSX.Element {
  const { view, span, setSpan } = props;
  const { master, workers } = view.overview;
  return (
    <>
      <header>
        <h2>Cluster</h2>
        <span class="quiet">
          {master?.address} · {counted(workers.length, 'worker')}
        </span>
        <span class="actions">
          {SPANS.map(([value, label]) => (
            <button key={value} type="button" aria-pressed={value === span} onClick={() => setSpan(value)}>
              {label}
            </button>
          ))}
        </span>
      </header>
      <Charts charts={view.charts ?? []} />
      {master && (
        <small>This master has led since {formatMoment(master.startedAt)}, and has no figures from before.</small>
      )}
      <h3>Workers</h3>
      {workers.length === 0 && <p class="quiet">There are none. Start one with shoal worker.</p>}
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
            {note ? <Badge word={note} /> : <small>{location === '/' ? '' : location}</small>}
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
