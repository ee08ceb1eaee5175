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
  readonly evaluators: { readonly ready: number; readonly starting: number };
  readonly tasks: { readonly running: number; readonly completed: number; readonly failed: number };
  readonly hosts: readonly HostStatus[];
  /** Those that are under way come first. */
  readonly groups: readonly GroupStatus[];
  /** Groups left out, to bound the size of a status. */
  readonly moreGroups: number;
  /** The whole run, oldest first, at a spacing that grows with it. Times are milliseconds since 1970. */
  readonly history: readonly (readonly [time: number, bytesPerSecond: number, roundsPerSecond: number])[];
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
  readonly state: 'filling' | 'starting' | 'running' | 'broken' | 'finished';
  readonly size: number;
  readonly filled: number;
  /** By rank. Empty for a group too large to draw. */
  readonly members: readonly MemberStatus[];
  readonly operators: readonly OperatorStatus[];
  /** The task that the others spend their time waiting for. */
  readonly straggler?: string;
  readonly wait?: GroupWait;
}

export interface MemberStatus {
  readonly taskId: string;
  readonly evaluatorId: string;
  readonly host: string;
  readonly state: 'submitted' | 'running' | 'finished' | 'lost';
  /** The share of its time, lately, that it has waited in calls: from 0 to 1. */
  readonly waitShare: number;
}

/** The longest wait in a group in which nothing has moved for a while. */
export interface GroupWait {
  readonly ms: number;
  /** It has lasted for `stallMs`. */
  readonly stalled: boolean;
  /** Such as "for train-3 in train.loss, round 7". */
  readonly text: string;
  /** Absent while the group waits to start or to regroup. */
  readonly operator?: string;
  readonly waiting: readonly string[];
  /** Those that are waited for and do not wait themselves or, in a cycle, all of its tasks. */
  readonly blockers: readonly string[];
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
  readonly shape: 'tree' | 'chain' | 'ring' | 'direct';
  /** Every rank, the root first: in a tree each parent before its children, otherwise each host as one stretch. */
  readonly order: readonly number[];
  /** Pairs of ranks. In a tree the parent is first. */
  readonly links: readonly (readonly [number, number])[];
}

export type StatusListener = (status: JobStatus) => void;
/** Sends a status now and then, until the function that it returns is called. */
export type Watch = (listener: StatusListener) => () => void;
