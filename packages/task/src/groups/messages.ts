import type { ErrorCode } from '@shoal/base';
import type { Holding } from '../checkpoints/holdings.ts';
import type { OperatorSignature } from '../operators/signature.ts';
import type { Contact } from '../transport/network.ts';

export interface GroupSpec {
  /** Never used twice, unlike the name. */
  readonly id: number;
  readonly name: string;
  readonly operators: readonly OperatorSignature[];
  readonly elastic: boolean;
  readonly timeoutMs?: number;
  /** Set for a spawn whose tasks run again after a loss. Its checkpoints outlast them. */
  readonly retries?: number;
  /** For a group that `split` has made: the one that it came from, and the declared one above that. */
  readonly origin?: { readonly parent: number; readonly top: number; readonly retries?: number };
}

/** Calls made, keyed by operator number, and for channels by `number>peer` (sends) or `number<peer` (receives). */
export type Rounds = Record<string, number>;

/** Where a queue of calls belongs. A collective has one queue; a channel has one per peer and direction. */
export interface QueuePlace {
  readonly operator: number;
  /** The peer of `receiveAny` is -1. */
  readonly channel?: { readonly peer: number; readonly sending: boolean };
}

/** The rounds of one queue that had resolved when its epoch ended. */
export interface Progress extends QueuePlace {
  readonly rounds: number;
}

/** Values whose sends resolved, and that their receiver left behind in an ended epoch. */
export interface Skip {
  readonly operator: number;
  readonly inChannel: boolean;
  readonly from: string;
  readonly to: string;
  readonly count: number;
}

/** A member makes no more calls in this epoch. Rounds that it took part in still finish. */
export interface Departure {
  readonly taskId: string;
  readonly regrouping: boolean;
  readonly rounds: Rounds;
}

/** Why calls fail. */
export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  readonly taskId?: string;
  /** The one call that fails with `code`. All others fail with GROUP_BROKEN. */
  readonly only?: { readonly operator: number; readonly round: number };
  /** A link between two live members has broken. */
  readonly linkBroke?: boolean;
}

export interface Epoch {
  readonly group: number;
  /** Rises across all the groups of a job. */
  readonly epoch: number;
  readonly members: readonly { readonly taskId: string; readonly contact: Contact }[];
  readonly root: string;
  /** By operator number. */
  readonly roots: readonly string[];
  /** Members that returned before the group started. */
  readonly departures: readonly Departure[];
  /** What the member that is told has left behind in the epoch before. */
  readonly skips?: readonly Skip[];
}

export interface PackedMembers {
  readonly bytes: Uint8Array;
  readonly isDeflated: boolean;
}

export interface EpochNotice extends Omit<Epoch, 'members'> {
  readonly type: 'epoch';
  /** Packed, so that the driver encodes it once and not for each member. */
  readonly members: PackedMembers;
  /** A subgroup's one epoch comes with it, just before the `split` that names the subgroup. */
  readonly spec?: GroupSpec;
}

/** From the registry to a member. */
export type GroupNotice =
  | EpochNotice
  | { readonly type: 'split'; readonly group: number; readonly epoch: number; readonly subgroup?: number }
  | { readonly type: 'departed'; readonly group: number; readonly epoch: number; readonly departure: Departure }
  | { readonly type: 'memberFailed'; readonly group: number; readonly epoch: number; readonly fault: Fault }
  | { readonly type: 'broken'; readonly group: number; readonly epoch: number; readonly fault: Fault }
  /** Answers a `LinkLoss`. There is no fault if the peer has ended, and so needs nothing more. */
  | {
      readonly type: 'linkJudged';
      readonly group: number;
      readonly epoch: number;
      readonly peer: number;
      readonly fault?: Fault;
    }
  | { readonly type: 'joiners'; readonly group: number; readonly count: number }
  | { readonly type: 'ended'; readonly group: number; readonly fault: Fault };

/** A member's pipe to the rank `peer` has closed. */
export interface LinkLoss {
  readonly type: 'linkLost';
  readonly group: number;
  readonly epoch: number;
  readonly peer: number;
  readonly reason: string;
}

/** Rank 0 sends it as checkpoints are made. With retries, every member does when its task ends. */
export interface CheckpointReport {
  readonly type: 'checkpoints';
  readonly group: number;
  /** What the latest call, in `epoch`, has made or restored. A number of 0 means that it found nothing. */
  readonly latest?: { readonly epoch: number; readonly number: number; readonly bytes: number };
  readonly held?: readonly Holding[];
  /** Added by the driver, from its own clock. */
  readonly time?: number;
}

/** What one member passed to `split`. */
export interface SplitChoice {
  readonly key: string | number | undefined;
  readonly order: number;
  readonly operators: readonly OperatorSignature[];
}

/** From a member to the registry. An epoch of 0 means none. */
export type GroupRequest =
  | { readonly type: 'join'; readonly group: number; readonly after: number; readonly progress: readonly Progress[] }
  | LinkLoss
  | CheckpointReport
  | {
      readonly type: 'split';
      readonly group: number;
      readonly epoch: number;
      readonly round: number;
      readonly choice: SplitChoice;
    }
  /** It has left, all that it sent is acknowledged, and its task goes on. */
  | { readonly type: 'left'; readonly group: number }
  | { readonly type: 'leave'; readonly group: number; readonly epoch: number; readonly departure: Departure }
  | { readonly type: 'break'; readonly group: number; readonly epoch: number; readonly fault: Fault };

export interface WaitingCall {
  readonly operator: string;
  readonly round: number;
  /** Only if the call named another root than its operator's. */
  readonly root?: string;
  readonly waitingFor: readonly string[];
}

/** Something that a task has been waiting for without progress. */
export interface Wait {
  readonly group: number;
  /** Absent while waiting for the group to start or to regroup. */
  readonly call?: WaitingCall;
  readonly ms: number;
  /** A send that has resolved already, so the task itself is not held up by it. */
  readonly background?: boolean;
}
