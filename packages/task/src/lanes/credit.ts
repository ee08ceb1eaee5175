/**
 * A stream's sender may be a window's worth of cost ahead of the messages that its receiver has opened. It may always
 * send the head of its next message if it is not in debt, which is how a window of zero makes progress.
 */

/** Charged per message, so that empty ones cannot pile up without bound. */
export const MESSAGE_COST = 128;

/** A frame carries only the low bits of its round, which is enough to notice one that is out of place. */
export const ROUND_MASK = 2 ** 30 - 1;

const MAX_WINDOW_BYTES = 64 * 2 ** 20;
/** On a shorter link the first window is enough for 10 Gbit/s. */
const MIN_ROUND_TRIP_MS = 1;
/** A window is half used before it is renewed, so it has to be over twice what the link holds. */
const WINDOWS_PER_ROUND_TRIP = 3;

/** What all the windows of this evaluator may still grow by. */
let spareBytes = 256 * 2 ** 20;

export interface CreditLink {
  readonly roundTripMs: number;
  now(): number;
  grant(bytes: number): void;
}

/** The receiver's side. Its window follows the link's bandwidth-delay product up, as TCP's receive buffer does. */
export class CreditWindow {
  private size: number;
  /** What the sender may spend beyond the messages that have been opened. */
  private credit: number;
  private lastGrant: { at: number; bytes: number } | undefined = undefined;

  constructor(
    private readonly firstSize: number,
    private readonly link: CreditLink,
  ) {
    this.size = this.credit = firstSize;
  }

  /** A message has been opened. Granting only when half the window is used keeps credit frames rare. */
  charge(bytes: number): void {
    this.credit -= MESSAGE_COST + bytes;
    if (2 * this.credit >= this.size) return;
    if (this.link.roundTripMs >= MIN_ROUND_TRIP_MS) this.grow(this.size - this.credit);
    const more = this.size - this.credit;
    this.credit = this.size;
    this.link.grant(more);
  }

  close(): void {
    spareBytes += this.size - this.firstSize;
    this.size = this.firstSize;
  }

  /** A message is charged as it starts, so the bytes of one grant arrive between it and the next. */
  private grow(used: number): void {
    const { lastGrant, link, size } = this;
    const at = link.now();
    this.lastGrant = { at, bytes: used };
    if (!lastGrant) return;
    const inFlight = (lastGrant.bytes * link.roundTripMs) / Math.max(at - lastGrant.at, link.roundTripMs / 2);
    const wanted = Math.min(WINDOWS_PER_ROUND_TRIP * inFlight, 2 * size, MAX_WINDOW_BYTES, size + spareBytes);
    if (wanted <= size) return;
    this.size = Math.floor(wanted);
    spareBytes -= this.size - size;
  }
}
