import type { JobPhase } from '@shoal/status';
import type { JSX } from 'preact';
import type { JobEntry } from '../views.ts';
import type { Contact } from './feed.ts';

/** Without contact, nobody knows whether a job still runs. */
export function shownPhase({ phase, snapshot }: JobEntry, contact: Contact): JobPhase | 'unknown' {
  return contact === 'live' || snapshot.endedAt !== undefined ? phase : 'unknown';
}

export function Badge({ word }: { word: string }): JSX.Element {
  return <span class={`badge ${word}`}>{word}</span>;
}
