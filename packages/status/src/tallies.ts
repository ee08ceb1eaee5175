/** For the driver, which makes a job's status. */
export { GroupTally, MAX_DRAWN_MEMBERS } from './group-tally.ts';
export { waitsByGroup } from './group-waits.ts';
export { RateHistory } from './rate-history.ts';
