/**
 * Links with latency and bandwidth, where a tick is a microsecond. A frame occupies its sender's core for a while, and
 * the sending host's link, the receiving host's and, between sites, the link that joins them, each for its length. The
 * connections of a host take turns by the frame. Switches queue without limit, and nothing is lost.
 */
import { Fifo, getOrInsert } from '../../packages/base/src/index.ts';
import type { Contact } from '../../packages/task/src/transport/network.ts';
import type { LinkKind, LinkSpeed } from '../../packages/task/src/tuning.ts';
import type { Link, Timeline } from './timeline.ts';

export interface WireSpeed extends LinkSpeed {
  /** How long a frame keeps its sender from the next one. The latency does not include it. */
  readonly frameMicros: number;
}

export type Wiring = Readonly<Record<LinkKind, WireSpeed>>;

/** Something that does one thing at a time. */
interface Resource {
  freeAt: number;
}

export class Wires {
  private readonly resources = new Map<string, Resource>();

  constructor(
    private readonly timeline: Timeline,
    private readonly wiring: Wiring,
  ) {}

  link(from: Contact, to: Contact): Link {
    const { timeline, wiring } = this;
    const [fromSite, toSite] = [from, to].map(({ location }) => location.split('/')[1]);
    const isLocal = from.machine === to.machine;
    const near = isLocal ? wiring.local : wiring.network;
    const core = this.resource(`core ${from.evaluatorId}`);
    const output = this.resource(`out ${isLocal ? from.evaluatorId : from.machine}`);
    const input = this.resource(`in ${isLocal ? to.evaluatorId : to.machine}`);
    const far = fromSite === toSite ? undefined : this.resource(`far ${fromSite} ${toSite}`);
    const waiting = new Fifo<{ deliver: () => void; bytes: number }>();
    let sentAt = 0;
    let arrivesAt = 0;

    const at = (time: number, event: () => void): void =>
      timeline.after(Math.max(1, Math.round(time - timeline.now)), event);
    // Bytes pass through each link as they come, so an idle one adds no time of its own.
    const pass = (resource: Resource, time: number, micros: number): number => {
      resource.freeAt = Math.max(resource.freeAt + micros, time);
      return resource.freeAt;
    };
    const sendNext = (readyAt: number): void => {
      const { deliver, bytes } = waiting.first as NonNullable<typeof waiting.first>;
      const micros = (8 * bytes) / near.megabits;
      const arrive = (time: number): void => {
        // A tick later than the frame before at the earliest, or at the same tick and behind it.
        arrivesAt = Math.max(arrivesAt, pass(input, time, micros) + 1000 * near.latencyMs, timeline.now + 1);
        at(arrivesAt, deliver);
      };
      sentAt = Math.max(
        pass(core, readyAt + near.frameMicros, near.frameMicros),
        pass(output, readyAt + micros, micros),
      );
      at(sentAt, () => {
        const leftAt = sentAt;
        waiting.shift();
        if (waiting.length > 0) sendNext(leftAt);
        if (!far) return arrive(leftAt);
        const crossing = (8 * bytes) / wiring.far.megabits;
        const crossedAt =
          pass(far, Math.max(leftAt, leftAt - micros + crossing), crossing) + 1000 * wiring.far.latencyMs;
        at(crossedAt, () => arrive(crossedAt));
      });
    };
    return (deliver, bytes = 0) => {
      waiting.push({ deliver, bytes });
      if (waiting.length === 1) sendNext(Math.max(sentAt, timeline.now));
    };
  }

  private resource(name: string): Resource {
    return getOrInsert(this.resources, name, () => ({ freeAt: Number.NEGATIVE_INFINITY }));
  }
}
