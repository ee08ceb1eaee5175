/** A job's lifecycle, which is the same for a local run and on a cluster. */
import type { GroupStatus, JobStatus, MemberStatus } from './job-status.ts';
import { formatCount } from './wording.ts';

export const JOB_STATES = ['queued', 'running', 'succeeded', 'failed', 'killed', 'closed'] as const;
/** A job is live while it is queued or running. 'closed' is the end of one whose driver is the user's own process. */
export type JobState = (typeof JOB_STATES)[number];

/** Where a job stands. Once it has `endedAt`, it never changes. Times are milliseconds since 1970. */
export interface JobSnapshot {
  readonly state: JobState;
  readonly startedAt: number;
  readonly endedAt?: number;
  /** The resources that it waits for, if a request of its is in a master's queue. */
  readonly waiting?: string;
  /** It is still live, but has been killed or has its outcome. */
  readonly stopping?: boolean;
  /** Absent if no driver has reported. An ended job's is `final`, unless its driver could not send that one. */
  readonly status?: JobStatus;
  /** The start of what `shoal run` prints. */
  readonly result?: Excerpt;
  readonly error?: Failure;
}

export interface Excerpt {
  readonly text: string;
  /** How many characters follow. */
  readonly omitted: number;
}

/** An error, as it is shown to a user. */
export interface Failure {
  /** Such as `ShoalError [TASK_FAILED]`. */
  readonly title: string;
  readonly message: string;
  /** The lines of its stack that are in the user's own code. */
  readonly frames: readonly string[];
  /** The chain of its `cause`, outermost first, such as `TypeError: fetch failed`. */
  readonly causes: readonly string[];
}

export interface JobEnding {
  readonly state: Exclude<JobState, 'queued' | 'running'>;
  readonly endedAt: number;
  readonly json?: string;
  readonly error?: Failure;
}

/** One word for a job: its state or, while it is live, what keeps it from running freely. */
export type JobPhase = JobState | 'waiting' | 'stalled' | 'stopping';

const MAX_RESULT_LENGTH = 16_384;
const MAX_MESSAGE_LENGTH = 4096;
const MAX_FRAMES = 50;

export function phaseOf({ state, waiting, stopping, status, endedAt }: JobSnapshot): JobPhase {
  if (endedAt !== undefined) return state;
  if (stopping) return 'stopping';
  if (state === 'queued') return state;
  if (waiting) return 'waiting';
  // A status comes from the job's own process, so it may be malformed.
  const groups = Array.isArray(status?.groups) ? status.groups : [];
  return groups.some((group) => group?.wait?.stalled) ? 'stalled' : state;
}

/** The final snapshot of a job, from its last live one. */
export function finalSnapshot(
  { startedAt, status }: Pick<JobSnapshot, 'startedAt' | 'status'>,
  { state, endedAt, json, error }: JobEnding,
): JobSnapshot {
  return {
    state,
    startedAt,
    endedAt,
    status: status && atRest(status),
    result: json === undefined ? undefined : excerpt(json, MAX_RESULT_LENGTH),
    error: error && {
      title: shorten(error.title, MAX_MESSAGE_LENGTH),
      message: shorten(error.message, MAX_MESSAGE_LENGTH),
      frames: error.frames.slice(0, MAX_FRAMES).map((frame) => shorten(frame, MAX_MESSAGE_LENGTH)),
      causes: error.causes.map((cause) => shorten(cause, MAX_MESSAGE_LENGTH)),
    },
  };
}

/** The totals of a status, with nothing left that runs, waits or has a rate. */
export function atRest(status: JobStatus): JobStatus {
  const { evaluators, tasks, groups } = status;
  const rates = { roundsPerSecond: 0, bytesPerSecond: 0 };
  const stopMember = (member: MemberStatus): MemberStatus => ({
    ...member,
    state: member.state === 'running' || member.state === 'submitted' ? 'stopped' : member.state,
    waitShare: 0,
  });
  const stopGroup = (group: GroupStatus): GroupStatus => ({
    ...group,
    ...rates,
    state: group.state === 'finished' || group.state === 'broken' ? group.state : 'stopped',
    members: group.members.map(stopMember),
    straggler: undefined,
    wait: undefined,
  });
  return {
    ...status,
    ...rates,
    evaluators: { ready: 0, starting: 0, peak: evaluators.peak },
    tasks: { ...tasks, running: 0, stopped: tasks.stopped + tasks.running },
    hosts: [],
    groups: groups.map(stopGroup),
  };
}

/** The lines that follow an error's message. */
export function failureDetails({ frames, causes }: Failure): string[] {
  return [...frames, ...causes.map((cause) => `Caused by: ${cause}`)];
}

/** The first `length` characters, or one fewer where that would split a surrogate pair. */
export function excerpt(whole: string, length: number): Excerpt {
  const text = whole.length > length ? whole.slice(0, length).replace(/[\ud800-\udbff]$/, '') : whole;
  return { text, omitted: whole.length - text.length };
}

function shorten(whole: string, length: number): string {
  const { text, omitted } = excerpt(whole, length);
  return omitted > 0 ? `${text}… (${formatCount(omitted)} more characters)` : text;
}
