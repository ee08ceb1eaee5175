import type { Contact } from '../groups/messages.ts';
import type { LinkProbes } from './link-probes.ts';
import type { Pipe } from './pipe.ts';

/** An evaluator's pipes to all the others. */
export interface Network {
  /** Opens the pipe if need be. A pipe that has failed is replaced, so ask once per epoch. */
  pipeTo(contact: Contact): Pipe;
  /** Reads frames that are ready and need no event, until the call has settled. */
  poll(call: { readonly settled: boolean }): void;
  /** A call has started to wait, in a group of `size` whose members are all on this host. */
  awaitingNeighbours(size: number): void;
  /** Calls that have settled so far. */
  settledCalls: number;
  /** Calls that have been made and have not settled. */
  pendingCalls: number;
  /** Drops the pipes to an evaluator that has died. */
  forget(evaluatorId: string): void;
  /** Only where links can leave the host. */
  readonly probes?: LinkProbes;
  close(): void;
}
