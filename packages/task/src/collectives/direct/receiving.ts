import type { Codec } from '@shoal/codec';
import type { Inbound } from '../../lanes/inbound.ts';
import type { Lane, Work } from '../../lanes/lane.ts';
import { BUFFER, fits, newArray } from '../../values/arrays.ts';
import type { NumericArray } from '../../values/element-types.ts';
import { deliver, type Payload, toValue } from '../../values/payload.ts';
import { allocatePart, MORE_PARTS } from '../transfer.ts';
import type { Sendable } from './sending.ts';

/** One value on its way in. A typed array is allocated once, or fills `target` if that is set. */
export class Arrival {
  value: Sendable | undefined = undefined;
  target: NumericArray | undefined = undefined;
  private parts: Uint8Array[] | undefined = undefined;

  /** Returns whether the value is whole. */
  readFrom(inbound: Inbound, into: NumericArray | undefined): boolean {
    if (!inbound.open()) return false;
    const { tag, total } = inbound;
    if (tag > BUFFER) return this.readParts(inbound);
    this.target ??= into && fits(into, tag, total) ? into : newArray(tag, total);
    if (!inbound.fill(this.target)) return false;
    this.value = this.target;
    return true;
  }

  unpack(codec: Codec<unknown> | undefined): unknown {
    return ArrayBuffer.isView(this.value) ? this.value : toValue(this.value as Payload, codec);
  }

  private readParts(inbound: Inbound): boolean {
    this.parts ??= [];
    while (inbound.open()) {
      const type = inbound.tag & ~MORE_PARTS;
      this.target ??= allocatePart(type, this.parts.length, inbound.total);
      if (!inbound.fill(this.target)) return false;
      this.parts.push(this.target as Uint8Array);
      this.target = undefined;
      if (inbound.tag & MORE_PARTS) continue;
      this.value = { type, parts: this.parts };
      return true;
    }
    return false;
  }
}

/** Receives one value from one rank. */
export class Receiving implements Work {
  readonly isSend = false;
  readonly parkedBytes = undefined;
  readonly uncapturedBytes = 0;
  private readonly arrival = new Arrival();

  /** `kept` holds a value that did not fit `into`, for the next receive. Without it such a value is lost. */
  constructor(
    private readonly from: number,
    readonly into: NumericArray | undefined,
    private readonly codec: Codec<unknown> | undefined,
    private readonly kept?: unknown[],
  ) {}

  advance(lane: Lane): boolean {
    return (this.kept !== undefined && this.kept.length > 0) || this.arrival.readFrom(lane.from(this.from), this.into);
  }

  result(): unknown {
    const { arrival, into, kept } = this;
    const value = arrival.value === undefined ? kept?.pop() : arrival.unpack(this.codec);
    if (into === undefined || value === into) return value;
    kept?.push(value);
    deliver(value, into);
    kept?.pop();
    return into;
  }
}
