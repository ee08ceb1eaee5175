/**
 * Every broadcast starts down one tree, because only the root knows the size. A small value rides in it. For a large
 * one the tree carries an announcement, and the value follows at once by a pipeline, in which no host sends it twice.
 */
import type { StepLane, Steps } from '../lanes/steps.ts';
import type { Schedule } from '../topology/planner.ts';
import type { Routes } from '../topology/routes.ts';
import type { Links } from '../topology/tree.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { announce, isAnnouncement, makeRoomFor } from './announcement.ts';
import { PipelineRun } from './pipeline.ts';
import { type Destination, NOBODY, receivePayload, sendPayload } from './transfer.ts';

/** `skipped` are members of this host that get the value in another way. */
export function sendBroadcast(lane: StepLane, routes: Routes, payload: Payload, skipped = NOBODY): void {
  const mayPipeline = !routes.isDirect && routes.topology === 'auto';
  const schedule = mayPipeline ? routes.planner.choose('rooted', sizeOf(payload)) : undefined;
  const first = schedule ? announce(payload) : payload;
  for (const child of farthestFirst(routes.tree, skipped)) sendPayload(lane, child, first);
  if (schedule) pipeline(lane, schedule, payload, skipped);
}

export function* receiveBroadcast(
  lane: StepLane,
  routes: Routes,
  into?: Destination,
  skipped = NOBODY,
): Steps<Payload> {
  const first = receivePayload(lane, routes.tree.parent, farthestFirst(routes.tree, skipped), into);
  yield;
  if (!isAnnouncement(first)) return first;
  const payload = makeRoomFor(first, into);
  pipeline(lane, routes.planner.choose('rooted', sizeOf(payload)) as Schedule, payload, skipped);
  return payload;
}

function pipeline(
  lane: StepLane,
  { stripes, segmentBytes }: Schedule,
  { parts }: Payload,
  skipped: readonly number[],
): void {
  const links = stripes.map(({ down }) => without(down, skipped));
  new PipelineRun(lane).spread(parts, links, segmentBytes);
}

/** Children are listed from the member's own host outwards, and the longest way should start first. */
function farthestFirst(links: Links, skipped: readonly number[]): readonly number[] {
  return without(links, skipped).children.toReversed();
}

function without(links: Links, skipped: readonly number[]): Links {
  if (skipped.length === 0) return links;
  return { parent: links.parent, children: links.children.filter((child) => !skipped.includes(child)) };
}
