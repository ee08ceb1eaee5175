/**
 * Sizes differ from member to member, so all begin alike: small values reach everyone in bundles, in a logarithmic number
 * of rounds, and so do the announcements of large ones. Each large value goes once round the ring of each site.
 */
import { SEGMENTS_TOO, type StepLane, type Steps } from '../lanes/steps.ts';
import type { Routes } from '../topology/routes.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { announce, isAnnouncement, makeRoomFor } from './announcement.ts';
import { type Parcel, receiveBundle, sendBundle } from './bundles.ts';
import { PipelineRun } from './pipeline.ts';

export function* gatherToAll(lane: StepLane, { planner }: Routes, own: Payload): Steps<Payload[]> {
  const { rank, size } = lane;
  const run = new PipelineRun(lane);
  const circulate = (origin: number, payload: Payload): Payload => {
    const { stripes, segmentBytes } = planner.pipeline('allGather', sizeOf(payload) * size);
    run.spread(payload.parts, [stripes[origin].down], segmentBytes, origin);
    return payload;
  };
  const isLarge = planner.choose('allGather', sizeOf(own) * size) !== undefined;
  const parcels: Parcel[] = [{ key: rank, origin: rank, payload: isLarge ? announce(own) : own }];
  const { rounds, lastOutward } = planner.allGatherRounds;
  for (const [index, { sends, sources }] of rounds.entries()) {
    for (const { to, takes } of sends) {
      const taken = parcels.filter(({ key }) => takes(key));
      sendBundle(lane, to, taken);
    }
    if (isLarge && index === lastOutward) circulate(rank, own);
    for (const from of sources) receiveBundle(lane, from, parcels, () => true);
    yield;
  }

  const payloads = new Array<Payload>(size);
  for (const { origin, payload } of parcels) {
    if (origin === rank) payloads[origin] = own;
    else payloads[origin] = isAnnouncement(payload) ? circulate(origin, makeRoomFor(payload)) : payload;
  }
  yield SEGMENTS_TOO;
  return payloads;
}
