/**
 * Every named reduction passes shapes up one tree, whatever their sizes, so that a difference is found before any member
 * has a result. Small values ride along and are combined on the way, children in a fixed order. Where the tree has
 * several roots, they exchange their subtotals, and each combines them all in the same order.
 */
import { decode, encode } from '@shoal/codec';
import type { Accept, Sink, StepLane, Steps } from '../lanes/steps.ts';
import { Summary } from '../reducers/summary.ts';
import type { Tree } from '../topology/tree.ts';
import { allocate, allocateOwn, copyOf } from '../values/allocate.ts';
import type { NamedReducer } from '../values/element-types.ts';
import { sliceOf } from '../values/memory.ts';
import { combineEncoded, combinerOf, describeShape, isEncoded, type Operand, SUMMARY } from '../values/operand.ts';

/** Set on a type when the message holds only the length. */
const ANNOUNCED = 0x40;
/** The message lists the ranks of each shape. */
const MIXED = 0x80;

type RanksByShape = Map<string, number[]>;

export class ShapeMismatch extends Error {
  constructor(readonly shapes: RanksByShape) {
    super('members passed different shapes');
  }
}

/** The combined value of a subtree, or what is known of it. */
export class Subtotal {
  /** -1 until there is a contribution. */
  type = -1;
  byteLength = 0;
  /** Undefined when the value is too large to ride along. */
  bytes: Uint8Array | undefined;
  private hasOwn: boolean;
  private readonly agreeing: number[] = [];
  private readonly others: [string, readonly number[]][] = [];

  /** `place` gives the memory to combine in, which may be the member's own input. */
  constructor(
    private readonly lane: StepLane,
    private readonly tree: Tree,
    private readonly reducer: NamedReducer,
    own: Operand | undefined,
    rides: boolean,
    private place: Uint8Array | ((type: number, byteLength: number) => Uint8Array) | undefined,
  ) {
    this.hasOwn = own !== undefined;
    if (!own) return;
    this.type = own.type;
    this.byteLength = own.bytes.length;
    if (rides) this.bytes = own.bytes;
  }

  /**
   * Combines the children's values and passes the result on. At a root, throws unless all shapes agree. `meanwhile` is
   * called before the first wait, and behind whatever can be sent without one.
   */
  *climb(meanwhile?: () => void): Steps<void> {
    const { lane, tree } = this;
    const reportsAtOnce = tree.children.length === 0;
    if (!reportsAtOnce) meanwhile?.();
    for (const child of tree.children) {
      lane.receive(child, this.acceptFrom(child));
      yield;
    }
    const [tag, subtotal] = this.report();
    const exchanges = tree.parent < 0 && tree.roots.length > 1;
    // A root is about to combine in the subtotal's memory.
    const own = exchanges ? copyOf(subtotal, allocate) : subtotal;
    for (const to of tree.parent >= 0 ? [tree.parent] : tree.roots) if (to !== lane.rank) lane.send(to, tag, own);
    if (reportsAtOnce) meanwhile?.();
    if (tree.parent >= 0) return;
    if (exchanges) yield* this.combineRoots(tag, own);
    if (this.others.length > 0) throw new ShapeMismatch(this.shapes());
  }

  /** Whether shapes differ within the subtree, those of arrays and records included. */
  get isMixed(): boolean {
    if (this.others.length > 0) return true;
    const mayVary = this.type === SUMMARY && this.agreeing.length > 0;
    return mayVary && Summary.decode(this.bytes as Uint8Array).variants.length > 1;
  }

  private *combineRoots(tag: number, own: Uint8Array): Steps<void> {
    const { lane, tree } = this;
    this.type = -1;
    this.bytes = undefined;
    this.hasOwn = false;
    this.agreeing.length = this.others.length = 0;
    for (const root of tree.roots) {
      if (root === lane.rank) {
        pour(own, this.acceptFrom(root)(tag, own.length));
      } else {
        lane.receive(root, this.acceptFrom(root));
        yield;
      }
    }
  }

  private report(): [tag: number, bytes: Uint8Array] {
    if (this.others.length > 0) return [MIXED, encode(this.shapes())];
    return this.bytes ? [this.type, this.bytes] : [this.type | ANNOUNCED, encode(this.byteLength)];
  }

  private acceptFrom(from: number): Accept {
    return (tag, total) => {
      if (tag === MIXED) return whole(total, (bytes) => this.others.push(...(decode(bytes) as RanksByShape)));
      if (tag & ANNOUNCED) return whole(total, (bytes) => this.agrees(from, tag & ~ANNOUNCED, decode(bytes) as number));
      const left = this.bytes;
      if (!this.agrees(from, tag, total)) return {};
      if (isEncoded(tag)) {
        return whole(total, (right) => {
          this.bytes = left ? combineEncoded(this.reducer, tag, left, right) : right;
        });
      }
      const out = this.placeFor(tag, total);
      this.bytes = out;
      if (!left) return { target: out };
      const combine = combinerOf(this.reducer, tag);
      return {
        segment(bytes, start): void {
          const end = start + bytes.length;
          combine(sliceOf(out, start, end), sliceOf(left, start, end), bytes);
        },
      };
    };
  }

  private placeFor(type: number, byteLength: number): Uint8Array {
    const place = typeof this.place === 'function' ? this.place(type, byteLength) : this.place;
    // Roots combine from the first one's subtotal, whose length may not be this member's.
    this.place = place?.length === byteLength ? place : allocateOwn(byteLength);
    return this.place;
  }

  private agrees(from: number, type: number, byteLength: number): boolean {
    if (this.type < 0) {
      this.type = type;
      this.byteLength = byteLength;
    }
    const agrees = type === this.type && (isEncoded(type) || byteLength === this.byteLength);
    if (agrees) this.agreeing.push(from);
    else this.others.push([describeShape(type, byteLength), this.tree.subtree(from)]);
    return agrees;
  }

  private shapes(): RanksByShape {
    const shapes: RanksByShape = new Map();
    const agreeing = this.agreeing.flatMap((from) => this.tree.subtree(from));
    if (this.hasOwn) agreeing.push(this.lane.rank);
    if (agreeing.length > 0) shapes.set(describeShape(this.type, this.byteLength), agreeing);
    for (const [shape, ranks] of this.others) shapes.set(shape, [...(shapes.get(shape) ?? []), ...ranks]);
    return shapes;
  }
}

function whole(total: number, use: (bytes: Uint8Array) => void): Sink {
  const target = allocate(total);
  return { target, end: () => use(target) };
}

function pour(bytes: Uint8Array, sink: Sink): void {
  sink.target?.set(bytes);
  sink.segment?.(sink.target ?? bytes, 0);
  sink.end?.();
}
