/**
 * In-memory double checkpointing. Each member keeps its state and sends a copy to its buddy. All then meet at a barrier,
 * and only after that does anyone free the checkpoint before. So whenever members die, the old or the new one is whole
 * among the others, unless a member and its buddy have both gone.
 *
 * To restore, all members learn what all hold, and so choose the same checkpoint. Whoever lacks its own state, or one
 * whose buddy it is now, is sent it. The same barrier then says that every state has its two copies again.
 */
import { ShoalError } from '@shoal/base';
import { gatherToAll } from '../collectives/all-gather.ts';
import { NOBODY, receivePayload, sendPayload, spread } from '../collectives/transfer.ts';
import type { Accept, StepLane, Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { COPY_TO_KEEP, copyPayload, type Payload, sizeOf, toPayload, toValue } from '../values/payload.ts';
import { borrowMemory } from '../values/spare-memory.ts';
import { type CheckpointId, compareCheckpoints, type Holding, latestWhole } from './holdings.ts';
import type { CheckpointStore } from './store.ts';

/** One member of one epoch, as the protocol needs it. */
export interface Participant {
  readonly store: CheckpointStore;
  readonly routes: Routes;
  /** By rank. */
  readonly buddies: readonly number[];
  /** The ranks whose states this member keeps, its own included. */
  readonly kept: readonly number[];
}

/** A checkpoint whose every state has both its copies. */
export interface Committed {
  readonly id: CheckpointId;
  /** Of all members' states. */
  readonly bytes: number;
}

/** One state goes from one member to another. */
interface Transfer {
  readonly rank: number;
  readonly from: number;
  readonly to: number;
}

export function* saveState(lane: StepLane, participant: Participant, id: CheckpointId, own: Payload): Steps<Committed> {
  const { store, buddies, kept } = participant;
  store.put(id, lane.rank, own);
  const transfers = kept.map((rank) => ({ rank, from: rank, to: buddies[rank] }));
  yield* copyStates(lane, store, id, transfers);
  return yield* commit(lane, participant, id);
}

export function* restoreStates(lane: StepLane, participant: Participant): Steps<Committed | undefined> {
  const { store, routes, buddies } = participant;
  const own = toPayload(store.holdings(), undefined, COPY_TO_KEEP);
  const gathered = lane.size > 1 ? yield* gatherToAll(lane, routes, own) : [own];
  const holdings = gathered.map((payload) => toValue(copyPayload(payload), undefined) as Holding[]);
  const id = latestWhole(holdings.flat());
  if (!id) {
    store.keepOnly(undefined, NOBODY);
    return undefined;
  }
  if (id.size !== lane.size) {
    const problem = `the latest checkpoint has the states of ${id.size} members, and the group now has ${lane.size}`;
    throw new ShoalError('INVALID_ARGUMENT', problem);
  }
  yield* copyStates(lane, store, id, repairsOf(id, holdings, buddies));
  return yield* commit(lane, participant, id);
}

/** What gives each state to its member and to that member's buddy. `holdings` are by rank. */
function repairsOf(id: CheckpointId, holdings: readonly Holding[][], buddies: readonly number[]): Transfer[] {
  const holders = buddies.map((): number[] => []);
  for (const [holder, held] of holdings.entries()) {
    const { ranks = NOBODY } = held.find((holding) => compareCheckpoints(holding, id) === 0) ?? {};
    for (const rank of ranks) holders[rank].push(holder);
  }
  return holders.flatMap((having, rank) =>
    [...new Set([rank, buddies[rank]])]
      .filter((to) => !having.includes(to))
      .map((to) => ({ rank, from: having[0], to })),
  );
}

/** Transfers between the same two members must be listed in the same order on both. */
function* copyStates(lane: StepLane, store: CheckpointStore, id: CheckpointId, all: readonly Transfer[]): Steps<void> {
  const transfers = all.filter(({ from, to }) => from !== to);
  for (const { rank, from, to } of transfers) {
    if (from === lane.rank) sendPayload(lane, to, store.get(id, rank) as Payload);
  }
  // One at a time, because the parts of two payloads from one member would otherwise be taken for each other's.
  for (const { rank, from, to } of transfers) {
    if (to !== lane.rank) continue;
    const state = receivePayload(lane, from, NOBODY, undefined, (_type, _index, bytes) => borrowMemory(bytes));
    yield;
    store.put(id, rank, state);
  }
}

/** A barrier that adds up the sizes of the states. Whoever passes it knows that all members hold what they should. */
function* commit(lane: StepLane, { store, routes, kept }: Participant, id: CheckpointId): Steps<Committed> {
  let bytes = sizeOf(store.get(id, lane.rank) as Payload);
  const add: Accept = () => {
    const target = Buffer.allocUnsafe(8);
    const end = (): void => {
      bytes += target.readDoubleLE();
    };
    return { target, end };
  };
  if (routes.isDirect) {
    const own = bufferOf(bytes);
    for (let other = 0; other < lane.size; other++) {
      if (other === lane.rank) continue;
      lane.send(other, 0, own);
      lane.receive(other, add);
    }
    yield;
  } else {
    const { parent, children } = routes.tree;
    for (const child of children) lane.receive(child, add);
    yield;
    if (parent >= 0) lane.send(parent, 0, bufferOf(bytes));
    const total = bufferOf(bytes);
    yield* spread(lane, parent, children, total);
    bytes = total.readDoubleLE();
  }
  store.keepOnly(id, kept);
  return { id, bytes };
}

function bufferOf(number: number): Buffer {
  const buffer = Buffer.allocUnsafe(8);
  buffer.writeDoubleLE(number);
  return buffer;
}
