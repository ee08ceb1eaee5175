/** Times single calls of the real operators on links with latency and bandwidth, and checks their results. */
import assert from 'node:assert/strict';
import { DEFAULT_LINKS, DEFAULT_TUNING, type LinkKind, type LinkSpeed } from '../../packages/task/src/tuning.ts';
import { watchAlgorithms } from './algorithms.ts';
import type { Loose } from './model.ts';
import { MEASURED, type MeasuredKind } from './traffic.ts';
import { Wires, type Wiring } from './wires.ts';
import { type Place, World } from './world.ts';

export interface Timed {
  /** From when all members call until the last one's call has ended. */
  readonly micros: number;
  /** Undefined for a value that went whole. */
  readonly algorithm: string | undefined;
  /** The most that any host sent to others. */
  readonly hostBytes: number;
  /** The most that any site sent to others. */
  readonly siteBytes: number;
}

/** The links that the cost model assumes by default, except that a frame costs its sender less than it allows for. */
export const USUAL_WIRING: Wiring = {
  local: { ...DEFAULT_LINKS.local, frameMicros: 2 },
  network: { ...DEFAULT_LINKS.network, frameMicros: 10 },
  far: { ...DEFAULT_LINKS.far, frameMicros: 10 },
};

/** What the members' values may take up together. */
const MAX_BYTES = 2 ** 27;

/**
 * `valueBytes` is the whole array, which an operator that splits or joins it shares among the members. Where that would
 * not fit in memory, bytes are scaled down together with every bandwidth, window and segment size, which leaves the
 * number of frames and their times as they are.
 */
export async function timeCalls(
  kinds: readonly MeasuredKind[],
  places: readonly Place[],
  valueBytes: number,
  { wiring = USUAL_WIRING, maxBytes = MAX_BYTES } = {},
): Promise<Timed[]> {
  const size = places.length;
  const scale = 2 ** Math.max(0, Math.ceil(Math.log2((size * valueBytes) / maxBytes)));
  const segmentBytes = DEFAULT_TUNING.segmentBytes / scale;
  assert.ok(segmentBytes >= 8, 'the value is too large to be scaled down');
  const tuning = {
    ...DEFAULT_TUNING,
    links: slowed(DEFAULT_LINKS, scale),
    // A frame's cost in credit does not scale, so the window is left out of the model.
    windowBytes: 2 ** 40,
    segmentBytes,
    sendGraceMs: 0,
  };
  const sent = new Map<string, number>();
  const count = (domain: string, bytes: number) => sent.set(domain, (sent.get(domain) ?? 0) + bytes * scale);
  const world: World = new World({
    tuning,
    pipeFrames: Number.POSITIVE_INFINITY,
    delays: () => () => 1,
    dataLink: (from, to) => wires.link(from, to),
    onFrame(from, to, bytes): void {
      if (from.machine !== to.machine) count(`host ${from.machine}`, bytes);
      if (from.location !== to.location && siteOf(from) !== siteOf(to)) count(`site ${siteOf(from)}`, bytes);
    },
  });
  const wires = new Wires(world.timeline, slowed(wiring, scale));
  const operators = Object.fromEntries(kinds.map((kind) => [kind, MEASURED[kind][0]]));
  const group = world.registry.declare('timed', { size, operators, root: 't0' });
  const members: Loose[] = [];
  for (const [rank, place] of places.entries()) {
    world.submit(world.allocate(place), `t${rank}`, [group], async ({ groups }) => {
      members[rank] = (await groups.group(operators)).ops;
      await new Promise(() => {});
    });
  }
  await world.timeline.run(() => true);

  const timed: Timed[] = [];
  const length = Math.ceil(valueBytes / scale / 8);
  for (const kind of kinds) {
    const isJoined = kind === 'gather' || kind === 'allGather';
    const value = Float64Array.from({ length: isJoined ? Math.ceil(length / size) : length }, (_, index) => index);
    const algorithms = watchAlgorithms();
    const start = world.timeline.now;
    const ends: number[] = [];
    sent.clear();
    const calls = members.map(async (ops, rank) => {
      const result = await MEASURED[kind][1](ops[kind], rank === 0, value, size);
      ends.push(world.timeline.now);
      if (kind === 'allReduce' || (kind === 'reduce' && rank === 0)) check(result, length, size);
      if (kind === 'broadcast' && rank > 0) check(result, length, 1);
    });
    await Promise.race([
      world.timeline.run(() => true),
      ...calls.map((call) => call.then(() => new Promise(() => {}))),
    ]);
    assert.equal(ends.length, size, `${kind} did not finish`);
    const most = (domain: string) =>
      Math.max(0, ...[...sent].map(([name, bytes]) => (name.startsWith(domain) ? bytes : 0)));
    const algorithm = [...algorithms][0]?.replace(/^\w+ (by )?/, '');
    timed.push({ micros: Math.max(...ends) - start, algorithm, hostBytes: most('host'), siteBytes: most('site') });
  }
  return timed;
}

/** `members` hosts in one site, or hosts with several members each, perhaps in racks. */
export function placesOf(members: number, { perHost = 1, perRack = members, perSite = members } = {}): Place[] {
  return Array.from({ length: members }, (_, rank) => ({
    location: `/dc${Math.floor(rank / perSite)}/rack${Math.floor(rank / perRack)}`,
    machine: `host${Math.floor(rank / perHost)}`,
  }));
}

/** log₂(hosts) latencies, and the time in which a host's link carries the least that some host must move. */
export function floorMicros(kind: MeasuredKind, hosts: number, valueBytes: number, wiring = USUAL_WIRING): number {
  const { latencyMs, megabits } = wiring.network;
  const others = (hosts - 1) / hosts;
  const copies = { barrier: 0, broadcast: 1, reduce: 1, allReduce: 2 * others }[kind as string] ?? others;
  return 1000 * latencyMs * Math.log2(hosts) + (8 * copies * valueBytes) / megabits;
}

function check(result: Loose, length: number, factor: number): void {
  let isRight = result.length === length;
  for (let index = 0; index < length; index++) isRight &&= result[index] === factor * index;
  assert.ok(isRight, 'a wrong result');
}

function siteOf({ location }: Place): string {
  return location.split('/')[1];
}

function slowed<Speeds extends Record<LinkKind, LinkSpeed>>(speeds: Speeds, scale: number): Speeds {
  const entries = Object.entries(speeds).map(([kind, speed]) => [kind, { ...speed, megabits: speed.megabits / scale }]);
  return Object.fromEntries(entries);
}
