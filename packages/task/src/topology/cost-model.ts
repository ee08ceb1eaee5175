/**
 * What a transfer costs, by where its two ends are. Every choice of algorithm, fan-out and segment size follows from
 * this. It reads no clock, and uses only arithmetic that IEEE 754 rounds exactly, so all members choose alike.
 */
import { DEFAULT_LINKS, type LinkKind, type Tuning } from '../tuning.ts';

/** In microseconds. */
export interface LinkCost {
  readonly latency: number;
  /** How long a message keeps its sender busy. */
  readonly perMessage: number;
  readonly perByte: number;
}

/** What an algorithm costs on one placement, whatever the value's size. In microseconds. */
export interface Profile {
  /** Of the longest path, for an empty value. */
  readonly latency: number;
  /** What each byte of a segment adds to that path, since every member on it waits for the whole segment. */
  readonly perSegmentByte: number;
  /** What each byte of the value costs the busiest link, and each segment the busiest member. */
  readonly perByte: number;
  readonly perSegment: number;
  /** How many parts of the value take routes of their own. */
  readonly stripes: number;
  /** As in a ring: every link is busy from the start, so the path adds nothing unless it is longer than their work. */
  readonly startsEverywhere?: boolean;
}

export interface Estimate {
  readonly micros: number;
  readonly segmentBytes: number;
}

/** A message costs its sender about as long as it takes to arrive, but no longer than a write to a socket. */
const MAX_MESSAGE_MICROS = 25;
/**
 * The optimum is flat, and messages take cores that members have other uses for. So a segment grows until its messages
 * take only this share of the time that its bytes do, or until filling the pipeline takes as long as the whole value.
 */
const MESSAGE_SHARE = 0.2;

export class CostModel {
  readonly links: Readonly<Record<LinkKind, LinkCost>>;
  /** The same for models that choose alike. */
  readonly key: string;
  readonly maxSegmentBytes: number;

  constructor({ links, segmentBytes }: Pick<Tuning, 'links' | 'segmentBytes'>) {
    const costOf = (kind: LinkKind): LinkCost => {
      const latency = 1000 * (links?.[kind]?.latencyMs ?? DEFAULT_LINKS[kind].latencyMs);
      const perByte = 8 / (links?.[kind]?.megabits ?? DEFAULT_LINKS[kind].megabits);
      return { latency, perMessage: Math.min(latency, MAX_MESSAGE_MICROS), perByte };
    };
    this.links = { local: costOf('local'), network: costOf('network'), far: costOf('far') };
    this.maxSegmentBytes = segmentBytes;
    this.key = JSON.stringify(this.links);
  }

  /** How many bytes a link carries in the time of one latency. */
  bytesInFlight(kind: LinkKind): number {
    return Math.round(this.links[kind].latency / this.links[kind].perByte);
  }

  /** The fan-out with which a tree reaches `count` members soonest, one of whom is its root. */
  fanOut(kind: LinkKind, count: number): number {
    return this.cheapestWidth(kind, count, (reached, width) => 1 + reached * width);
  }

  /** How many partners each of `count` members has in a round, where what each knows multiplies with every round. */
  partners(kind: LinkKind, count: number): number {
    return this.cheapestWidth(kind, count, (reached, width) => reached * (width + 1));
  }

  /** For a value that goes as one message. */
  whole({ latency, perSegmentByte }: Profile, bytes: number): number {
    return latency + bytes * perSegmentByte;
  }

  /** Small segments fill a pipeline sooner, and large ones take fewer messages. The best size balances the two. */
  pipelined(profile: Profile, bytes: number): Estimate {
    const { stripes, perByte, perSegment, perSegmentByte } = profile;
    const balanced = Math.sqrt((bytes * perSegment) / perSegmentByte) || 8;
    // Two segments a stripe keep a ring's links busy: one travels while the other is combined.
    const half = profile.startsEverywhere ? bytes / stripes / 2 : 0;
    const thrifty = Math.min(perSegment / perByte / MESSAGE_SHARE, (bytes * perByte) / perSegmentByte) || 0;
    const wanted = Math.max(8, Math.min(Math.max(balanced, half, thrifty), this.maxSegmentBytes));
    const count = stripes * Math.max(1, Math.round(bytes / stripes / wanted));
    const segmentBytes = Math.min(this.maxSegmentBytes, Math.max(8, 8 * Math.ceil(bytes / count / 8)));
    const path = this.whole(profile, segmentBytes);
    const work = (bytes * perByte + count * perSegment) * (1 - 1 / count);
    return { micros: profile.startsEverywhere ? Math.max(path, work) + path / stripes : path + work, segmentBytes };
  }

  private cheapestWidth(kind: LinkKind, count: number, grow: (reached: number, width: number) => number): number {
    const { latency, perMessage } = this.links[kind];
    let best = { width: 1, micros: Number.POSITIVE_INFINITY };
    for (let width = 1; width < count && width * perMessage < best.micros; width++) {
      let rounds = 0;
      for (let reached = 1; reached < count; reached = grow(reached, width)) rounds++;
      const micros = rounds * (latency + width * perMessage);
      if (micros <= best.micros) best = { width, micros };
    }
    return best.width;
  }
}
