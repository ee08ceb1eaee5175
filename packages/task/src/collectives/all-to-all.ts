/**
 * In a wide group, small values go in bundles, in a logarithmic number of rounds, with announcements for the others.
 * Those go directly. In step k each member of a site sends to the one k places ahead, so no two send to the same one.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import { listWith } from '../topology/placement.ts';
import type { Routes } from '../topology/routes.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { announce, isAnnouncement } from './announcement.ts';
import { type Parcel, receiveBundle, sendBundle } from './bundles.ts';
import { PacedSteps } from './paced-steps.ts';
import { receivePayload, sendPayload } from './transfer.ts';

/** As a share of the largest segment. With less, a mistaken `tuning.links` would cut values into frames of a few bytes. */
const LEAST_IN_FLIGHT = 1 / 64;

/** Both lists are by rank. The member's own value stays as it is. */
export function* exchangeAll(lane: StepLane, routes: Routes, outgoing: readonly Payload[]): Steps<Payload[]> {
  const { rank, size } = lane;
  const { placement, planner, model } = routes;
  const { rounds, bundledBytes } = planner.planAllToAll();
  const site = listWith(placement.sites(0), rank);
  const far = placement.tour(0).filter((other) => placement.linkBetween(rank, other) === 'far');
  const isDirect = (to: number): boolean => !rounds || sizeOf(outgoing[to]) > bundledBytes;
  // A far link is the slowest part, and long enough to hold all of them at once.
  const sendFar = (): void => {
    for (const to of far) if (isDirect(to)) sendPayload(lane, to, outgoing[to]);
  };

  const incoming = new Array<Payload | undefined>(size);
  incoming[rank] = outgoing[rank];
  if (!rounds) sendFar();
  let parcels: Parcel[] = (rounds ? outgoing : []).flatMap((payload, to) =>
    to === rank ? [] : { key: to, origin: rank, payload: isDirect(to) ? announce(payload) : payload },
  );
  for (const [index, { sends, sources }] of rounds?.rounds.entries() ?? []) {
    for (const { to, takes } of sends) {
      const taken: Parcel[] = [];
      parcels = parcels.filter((parcel) => !takes(parcel.key) || !taken.push(parcel));
      sendBundle(lane, to, taken);
    }
    if (index === rounds?.lastOutward) sendFar();
    for (const from of sources) receiveBundle(lane, from, parcels, (to) => to === rank);
    yield;
  }
  for (const { origin, payload } of parcels) if (!isAnnouncement(payload)) incoming[origin] = payload;

  for (const from of far) incoming[from] ??= receivePayload(lane, from);
  const position = site.indexOf(rank);
  const inFlight = model.bytesInFlight(placement.linkBetween(site[0], site[site.length - 1]));
  const steps = new PacedSteps(
    lane,
    Math.max(inFlight, model.maxSegmentBytes * LEAST_IN_FLIGHT),
    Math.max(...outgoing.map(sizeOf)),
  );
  for (let step = 1; step < site.length; step++) {
    const to = site[(position + step) % site.length];
    const from = site[(position - step + site.length) % site.length];
    const received = steps.add(to, isDirect(to) ? outgoing[to] : undefined, incoming[from] ? undefined : from);
    incoming[from] ??= received;
  }
  steps.release();
  return incoming as Payload[];
}
