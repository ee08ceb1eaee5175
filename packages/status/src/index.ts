/** For those who show a job's status. Nothing here needs Node. */
export * from './job-snapshot.ts';
export type * from './job-status.ts';
export { printable } from './printable.ts';
export { StatusFeed } from './status-feed.ts';
export * from './wording.ts';
