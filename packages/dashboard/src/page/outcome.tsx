import { counted, failureDetails, formatDuration, type JobSnapshot, printable } from '@shoal/status';
import type { JSX } from 'preact';
import { ScrollBox } from './scroll-box.tsx';
import { formatMoment } from './units.ts';

const HEADINGS: Partial<Record<JobSnapshot['state'], string>> = {
  succeeded: 'Result',
  failed: 'Error',
  killed: 'Killed',
  closed: 'Closed',
};

/** How a job has ended. */
export function Outcome({ snapshot }: { snapshot: JobSnapshot }): JSX.Element {
  const { state, endedAt = 0, result, error } = snapshot;
  const heading = HEADINGS[state] ?? state;
  const text = error ? [`${error.title}: ${error.message}`, ...failureDetails(error)].join('\n') : result?.text;
  return (
    <section class={`card outcome ${state}`}>
      <header>
        <h3>{heading}</h3>
        <small class="actions">ended at {formatMoment(endedAt)}</small>
      </header>
      {text !== undefined && <ScrollBox label={heading}>{printable(text)}</ScrollBox>}
      {remarksOn(snapshot).map((remark) => (
        <p key={remark} class="quiet">
          {remark}
        </p>
      ))}
    </section>
  );
}

function remarksOn({ state, result, error, status }: JobSnapshot): string[] {
  return [
    !!result?.omitted &&
      `${counted(result.omitted, 'more character')} left out. shoal run and shoal wait print all of it.`,
    state === 'succeeded' && !result && 'Its process exited with code 0, and gave no result.',
    state === 'killed' && !error && 'It was stopped before it had a result.',
    state === 'closed' && 'Its driver was a process of its owner’s, and its result or error stayed there.',
    !status && 'It left no figures.',
    status?.final === false &&
      `Its driver made no final report. The figures are from ${formatDuration(status.elapsedMs)} into its run.`,
  ].filter((remark) => typeof remark === 'string');
}
