import { Fifo } from '@shoal/base';
import { DISCARD, type Sink } from '../lanes/steps.ts';
import type { Combine } from '../reducers/combine.ts';
import { sliceOf } from '../values/memory.ts';
import { borrowMemory, returnMemory } from '../values/spare-memory.ts';

export interface StagePlan {
  /** The ranks whose segments are combined, in this order. The member's own are given to `offer`. */
  readonly sources: readonly number[];
  /** Where each segment is combined or received. It may be the memory of the first source's. */
  readonly outputs: readonly Uint8Array[];
  /** Not needed for one source. */
  readonly combine?: Combine;
  /** Told of each segment in turn. `bytes` is its output, unless the only source's segment was offered. */
  finished(bytes: Uint8Array, index: number): void;
}

/**
 * One member's work on the segments of one stripe. It takes any segment at any time, so that stripes which share a
 * stream never wait for each other. One that is ahead of its turn is held, which keeps the order of a reduction fixed.
 */
export class Stage {
  /** By source. */
  private readonly merged: number[];
  private readonly held: (Fifo<{ bytes: Uint8Array; isSpare: boolean }> | undefined)[] = [];
  /** By segment, what has been combined so far. */
  private readonly subtotals: Uint8Array[] = [];

  constructor(private readonly plan: StagePlan) {
    this.merged = plan.sources.map(() => 0);
  }

  /** A segment starts to arrive. One that does not fit comes from a member of another shape, and the call will fail. */
  accept(from: number, total: number): Sink {
    const source = this.sourceThatFits(from, total);
    if (source < 0) return DISCARD;
    const index = this.merged[source];
    if (!this.isDue(source) || this.held[source]?.length) {
      const target = borrowMemory(total);
      return { target, end: () => this.hold(source, target, true) };
    }
    const output = this.plan.outputs[index];
    const end = (): void => {
      this.advance(source, output);
      this.mergeHeld(source + 1);
    };
    if (source === 0) return { target: output, end };
    const subtotal = this.subtotals[index];
    const combine = this.plan.combine as Combine;
    return {
      segment(bytes, start): void {
        combine(sliceOf(output, start, start + bytes.length), sliceOf(subtotal, start, start + bytes.length), bytes);
      },
      end,
    };
  }

  /** A whole segment, which stays as it is until it has been combined or sent on. */
  offer(from: number, bytes: Uint8Array): void {
    const source = this.sourceThatFits(from, bytes.length);
    if (source >= 0) this.hold(source, bytes, false);
  }

  private sourceThatFits(from: number, length: number): number {
    const source = this.plan.sources.indexOf(from);
    if (source < 0) return source;
    return this.plan.outputs[this.merged[source] + (this.held[source]?.length ?? 0)]?.length === length ? source : -1;
  }

  private isDue(source: number): boolean {
    return source === 0 || this.merged[source - 1] > this.merged[source];
  }

  private hold(source: number, bytes: Uint8Array, isSpare: boolean): void {
    if (source === 0) {
      this.advance(0, bytes);
    } else {
      this.held[source] ??= new Fifo();
      this.held[source].push({ bytes, isSpare });
    }
    this.mergeHeld(Math.max(1, source));
  }

  private mergeHeld(first: number): void {
    for (let source = first; source < this.merged.length; source++) {
      const held = this.held[source];
      while (held?.first && this.isDue(source)) {
        const { bytes, isSpare } = held.first;
        const index = this.merged[source];
        held.shift();
        (this.plan.combine as Combine)(this.plan.outputs[index], this.subtotals[index], bytes);
        if (isSpare) returnMemory(bytes);
        this.advance(source, this.plan.outputs[index]);
      }
    }
  }

  private advance(source: number, subtotal: Uint8Array): void {
    const index = this.merged[source]++;
    if (source === this.merged.length - 1) this.plan.finished(subtotal, index);
    else this.subtotals[index] = subtotal;
  }
}
