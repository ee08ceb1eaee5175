/**
 * Steps in each of which a member sends one value and receives one. A socket's buffer hides how far a send has got, so a
 * member takes its receive as the measure: it sends only a little more than has come. Steps then stay together, and the
 * queues stay short in which acknowledgements would wait.
 *
 * It cannot deadlock. A member waits only while it has less left to send than to receive. Among the members at the
 * earliest step, the one with the most left to send therefore does not wait.
 */
import type { Accept, StepLane } from '../lanes/steps.ts';
import { sliceOf } from '../values/memory.ts';
import { type Payload, sizeOf } from '../values/payload.ts';
import { addPart, emptyPayload, MORE_PARTS, partTag } from './transfer.ts';

/**
 * A member may be ahead by half its largest value, within these multiples of what a link holds. Less would leave the link
 * idle between steps, and more would let senders collide.
 */
const LEAST_LEAD = 4;
const MOST_LEAD = 16;
/**
 * A value goes in even chunks of up to this multiple. A write of just over 64 KiB leaves the kernel as a burst and a tiny
 * tail, and BBR takes the tail's rate for the link's, which stalls the next step for tens of milliseconds.
 */
const CHUNK = 4;

export class PacedSteps {
  private readonly sends: { readonly to: number; readonly payload: Payload }[] = [];
  /** By step, how much of its send the receive has yet to account for. */
  private readonly owed: number[] = [];
  private readonly chunks = this.sendInChunks();
  /** How much more may be sent. */
  private allowance: number;

  constructor(
    private readonly lane: StepLane,
    private readonly bytesInFlight: number,
    largestBytes: number,
  ) {
    this.allowance = Math.max(
      LEAST_LEAD * bytesInFlight,
      Math.min(MOST_LEAD * bytesInFlight, Math.floor(largestBytes / 2)),
    );
  }

  /** Either half may be missing. Returns what `from` sends, which is whole after the next `yield`. */
  add(to: number, payload: Payload | undefined, from: number | undefined): Payload | undefined {
    const step = this.owed.push(payload ? sizeOf(payload) : 0) - 1;
    if (payload) this.sends.push({ to, payload });
    if (from !== undefined) return this.receive(step, from);
    this.allowance += this.owed[step];
    return undefined;
  }

  /** Call it once all steps are added. */
  release(): void {
    while (this.allowance >= 0) {
      const { value: length } = this.chunks.next();
      if (length === undefined) return;
      this.allowance -= length;
    }
  }

  private *sendInChunks(): Generator<number, undefined> {
    for (const { to, payload } of this.sends) {
      for (const [index, bytes] of payload.parts.entries()) {
        this.lane.open(to, partTag(payload, index), bytes.length);
        const chunks = Math.ceil(bytes.length / Math.max(8, CHUNK * this.bytesInFlight));
        const chunkBytes = 8 * Math.ceil(bytes.length / chunks / 8);
        for (let start = 0; start < bytes.length; start += chunkBytes) {
          const chunk = sliceOf(bytes, start, Math.min(bytes.length, start + chunkBytes));
          this.lane.write(to, chunk);
          yield chunk.length;
        }
      }
    }
  }

  private receive(step: number, from: number): Payload {
    const payload = emptyPayload();
    const accept: Accept = (tag, total) => {
      if (tag & MORE_PARTS) this.lane.receive(from, accept);
      // A frame's small header says nothing of how much is to come.
      const isHeader =
        (tag & MORE_PARTS) !== 0 && payload.parts.length === 0 && total < LEAST_LEAD * this.bytesInFlight;
      const target = addPart(payload, tag & ~MORE_PARTS, total);
      if (isHeader) return { target };
      this.progress(step, total);
      return { target, segment: (bytes, offset) => this.progress(step, total - offset - bytes.length) };
    };
    this.lane.receive(from, accept);
    return payload;
  }

  private progress(step: number, missing: number): void {
    if (missing >= this.owed[step]) return;
    this.allowance += this.owed[step] - missing;
    this.owed[step] = missing;
    this.release();
  }
}
