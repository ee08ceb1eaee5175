import type { ShoalError } from '@shoal/base';
import type { Poller } from '../transport/poller.ts';
import type { Tuning } from '../tuning.ts';
import type { Losses } from './losses.ts';
import type { Fault, GroupSpec, QueuePlace } from './messages.ts';
import type { Pacer } from './pacer.ts';

/** A membership, as its queues of calls need it. */
export interface QueueOwner {
  readonly spec: GroupSpec;
  readonly epoch: number;
  readonly members: readonly string[];
  readonly rank: number;
  readonly losses: Losses;
  readonly broken: boolean;
  /** Set once the member makes no more calls in this epoch. */
  readonly refusal: Fault | undefined;
  readonly host: { readonly pacer: Pacer; readonly tuning: Tuning; readonly network: { readonly poller: Poller } };
  rankOf(taskId: string): number | undefined;
  /** The rank of the root that an operator was declared with. */
  rootOf(operator: number): number;
  breakForAll(fault: Fault): void;
  callFailed(place: QueuePlace, round: number, error: unknown): void;
  /** A queue has no more calls. */
  queueEmptied(): void;
  translate(error: unknown): ShoalError;
  describeWait(names: string): string;
}
