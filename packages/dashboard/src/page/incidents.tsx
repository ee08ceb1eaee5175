import { type Incident, printable } from '@shoal/status';
import type { JSX } from 'preact';
import { formatMoment } from './units.ts';

interface Props<T> {
  readonly incidents: readonly T[];
  summarize(count: number): string;
  describe(incident: T): string;
}

/** The count and the latest one, which opens to the earlier ones. */
export function Incidents<T extends Incident>({ incidents, summarize, describe }: Props<T>): JSX.Element | null {
  const [latest, ...earlier] = incidents.toReversed();
  if (!latest) return null;
  const line = (incident: T): string => `${formatMoment(incident.time)}: ${printable(describe(incident))}`;
  const summary = `${summarize(latest.number)}${latest.number > 1 ? ', the latest' : ''} at ${line(latest)}`;
  if (earlier.length === 0) return <p class="notice incidents">{summary}</p>;
  return (
    <details class="notice incidents">
      <summary>{summary}</summary>
      <ul>
        {earlier.map((incident) => (
          <li key={incident.number}>{line(incident)}</li>
        ))}
        {latest.number > incidents.length && <li>and {latest.number - incidents.length} before these</li>}
      </ul>
    </details>
  );
}
