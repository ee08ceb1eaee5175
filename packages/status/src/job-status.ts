/** A job at one moment, as plain JSON. The terminal and the dashboard both show this and nothing else. */

export interface Traffic {
  /** Of each operator, the most that any member has finished. */
  readonly rounds: number;
  /** That members have sent each other, relayed ones included. */
  readonly bytes: number;
  readonly roundsPerSecond: number;
  readonly bytesPerSecond: number;
}

export interface JobStatus extends Traffic {
  /** Since this driver started. */
  readonly elapsedMs: number;
  /** The driver has closed, and its evaluators are gone. */
  readonly final: boolean;
  /** `peak` is the most that were ready at once. */
  readonly evaluators: { readonly ready: number; readonly starting: number; readonly peak: number };
  /** `stopped` are those that the driver closed, or that the job's end cut short. */
  readonly tasks: Readonly<Record<'running' | 'completed' | 'failed' | 'stopped', number>>;
  /** The latest evaluators that died while the job had them, oldest first. */
  readonly losses: readonly Incident[];
  readonly hosts: readonly HostStatus[];
  /** Those that are under way come first. */
  readonly groups: readonly GroupStatus[];
  /** Groups left out, to bound the size of a status. */
  readonly moreGroups: number;
  /** Groups that ended so long ago that they are no longer kept. The job's totals include them. */
  readonly forgottenGroups: number;
  /** The whole run, oldest first, at a spacing that grows with it. Times are milliseconds since 1970. */
  readonly history: readonly (readonly [time: number, bytesPerSecond: number, roundsPerSecond: number])[];
}

/** Something that went wrong, and that a job may outlive. */
export interface Incident {
  /** Counts from 1, so the latest one's is the total. */
  readonly number: number;
  /** Milliseconds since 1970. */
  readonly time: number;
  readonly reason: string;
}

export interface HostStatus {
  readonly name: string;
  readonly location: string;
  readonly evaluators: number;
  /** Those with a task. */
  readonly busy: number;
}

export interface GroupStatus extends Traffic {
  readonly id: number;
  readonly name: string;
  readonly state: 'filling' | 'starting' | 'running' | 'broken' | 'finished' | 'stopped';
  /** It is broken for good: its tasks have ended, and none is to come. */
  readonly deserted?: boolean;
  /** The id of the group that it was split from. */
  readonly parent?: number;
  readonly size: number;
  readonly filled: number;
  /** By rank. Empty for a group too large to draw. */
  readonly members: readonly MemberStatus[];
  readonly operators: readonly OperatorStatus[];
  /** The task that the others spend their time waiting for. */
  readonly straggler?: string;
  readonly wait?: GroupWait;
  /** The latest that is whole. */
  readonly checkpoint?: CheckpointStatus;
  /** The latest times that it started again after a failure, oldest first. */
  readonly recoveries?: readonly RecoveryStatus[];
}

export interface CheckpointStatus {
  readonly number: number;
  /** When it became whole, in milliseconds since 1970. */
  readonly time: number;
  /** Of all members together. */
  readonly bytes: number;
}

export interface RecoveryStatus extends Incident {
  /** The number of the checkpoint that it resumed from. Absent if it began again from the start. */
  readonly checkpoint?: number;
}

export interface MemberStatus {
  readonly taskId: string;
  readonly evaluatorId: string;
  readonly host: string;
  readonly state: 'submitted' | 'running' | 'finished' | 'stopped' | 'lost';
  /** The share of its time, lately, that it has waited in calls: from 0 to 1. */
  readonly waitShare: number;
}

/** The waits in a group in which nothing has moved for a while. */
export interface GroupWait {
  /** Of the longest. */
  readonly ms: number;
  /** It has lasted for `stallMs`. */
  readonly stalled: boolean;
  /** The wait that is nearest to the cause, such as "for train-3 in train.loss, round 7". */
  readonly text: string;
  /** Absent while the group waits to start or to regroup. */
  readonly operator?: string;
  readonly waiting: readonly string[];
  /** Those that are waited for and do not wait themselves or, in a cycle, all of its tasks. */
  readonly blockers: readonly string[];
  /** Each call that members wait in, the nearest to the cause first. */
  readonly places: readonly WaitPlace[];
}

export interface WaitPlace {
  /** Such as "train-0 and train-1". */
  readonly who: string;
  readonly ms: number;
  /** As in `GroupWait`. */
  readonly text: string;
}

export interface OperatorStatus {
  readonly name: string;
  /** Such as `allReduce('sum')`. */
  readonly description: string;
  readonly rounds: number;
  readonly bytes: number;
  /** Absent until the group starts, and for a group too large to draw. */
  readonly route?: Route;
}

/** The path that an operator's latest values took. */
export interface Route {
  readonly shape: 'tree' | 'chain' | 'trees' | 'ring' | 'direct';
  /** Every rank, the root first: in a tree each parent before its children, otherwise each host as one stretch. */
  readonly order: readonly number[];
  /** Pairs of ranks. In a tree the parent is first. */
  readonly links: readonly (readonly [number, number])[];
}

export type StatusListener = (status: JobStatus) => void;
/** Sends a status now and then, until the function that it returns is called. */
export type Watch = (listener: StatusListener) => () => void;
