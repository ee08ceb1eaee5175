import { ShapeMismatch } from '../collectives/agreement.ts';
import { ANY_RANK, type Lane, type Work } from '../lanes/lane.ts';
import { type Columns, Layout } from '../reducers/columns.ts';
import { differenceOf, isComposite, type Shape, shapeOf } from '../reducers/shape.ts';
import { Summary, type Variant } from '../reducers/summary.ts';
import { elementBytes, Misfit, newArray } from '../values/arrays.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';
import { deliver } from '../values/payload.ts';
import { intoOf } from './binding.ts';

export interface OperandOptions {
  readonly into?: unknown;
  readonly borrow?: boolean;
}

/** One member's part in the reduction of one operand. It is undefined only at a root that adds nothing. */
export type ReduceOperand = (lane: Lane, value: unknown, options: OperandOptions | undefined) => Work;

/** From this size a column is worth a reduction of its own. */
const LARGE_COLUMN_BYTES = 8192;

/** Extends a reduction to arrays and records. */
export function withComposites(reducer: NamedReducer, reduce: ReduceOperand): ReduceOperand {
  return (lane, value, options) =>
    value === undefined || isComposite(value)
      ? new CompositeReduction(lane, reducer, reduce, value, intoOf(options))
      : reduce(lane, value, options);
}

/** Reduces a summary, and then each large column in place, all within one round. */
class CompositeReduction implements Work {
  readonly isSend: boolean;
  readonly parkedBytes: number | undefined;
  readonly uncapturedBytes = 0;
  private current: Work;
  private isCurrentDone = false;
  private readonly own: { readonly shape: string; readonly layout: Layout; readonly columns: Columns } | undefined;
  private readonly rest: Generator<Work, () => unknown, unknown>;
  private finish: () => unknown = () => undefined;

  constructor(
    lane: Lane,
    reducer: NamedReducer,
    private readonly reduce: ReduceOperand,
    value: unknown,
    readonly into: NumericArray | undefined,
  ) {
    if (value !== undefined) {
      if (into) throw new Misfit(into, 'an array or a record');
      const shape = shapeOf(value, reducer);
      const layout = new Layout(shape);
      this.own = { shape: JSON.stringify(shape), layout, columns: layout.flatten(value) };
    }
    this.rest = this.steps(lane);
    this.current = this.rest.next().value as Work;
    this.isSend = this.current.isSend;
    const bytes = this.own?.columns.arrays.reduce((total, { byteLength }) => total + byteLength, 0) ?? 0;
    this.parkedBytes = this.isSend ? bytes : undefined;
  }

  capture(): void {}

  advance(lane: Lane, from: number): boolean {
    for (let only = from; ; only = ANY_RANK) {
      this.isCurrentDone ||= this.current.advance(lane, only);
      if (!this.isCurrentDone || !lane.flushed) return false;
      const next = this.rest.next(this.current.result());
      if (next.done) {
        this.finish = next.value;
        return true;
      }
      this.current = next.value;
      this.isCurrentDone = false;
    }
  }

  result(): unknown {
    return this.finish();
  }

  cancel(): void {
    this.current.cancel?.();
  }

  private *steps(lane: Lane): Generator<Work, () => unknown, unknown> {
    const { own, into } = this;
    const small = own?.columns.arrays.map((array) => (isLarge(array.byteLength) ? array.subarray(0, 0) : array));
    const variant = own && ([own.shape, [lane.rank], small, own.columns.bigints] as Variant);
    const first = yield this.reduce(lane, variant && new Summary([variant]), { into });
    // A root that adds nothing learns only now what the others passed.
    if (!own && !(first instanceof Summary)) return () => first;
    // A sender gets no result, and nor does the first rank of an exclusive scan.
    const combined = first instanceof Summary ? agreedVariant(first, variant) : undefined;
    const layout = own?.layout ?? new Layout(JSON.parse((combined as Variant)[0]));
    const arrays = combined?.[2] ?? [];
    for (const [index, { type, length }] of layout.sections.entries()) {
      const bytes = length * elementBytes(type);
      if (!isLarge(bytes)) continue;
      const column = own?.columns.arrays[index];
      arrays[index] = column ?? newArray(type, bytes);
      yield this.reduce(lane, column, { into: arrays[index], borrow: true });
    }
    return () => combined && deliver(layout.rebuild({ arrays, bigints: combined[3] }), into);
  }
}

function isLarge(bytes: number): boolean {
  return bytes >= LARGE_COLUMN_BYTES;
}

/** An exclusive scan leaves the member's own variant out of the summary, and it must agree too. */
function agreedVariant(summary: Summary, own: Variant | undefined): Variant {
  const variants = own && !summary.variantOf(own[0]) ? [...summary.variants, own] : summary.variants;
  if (variants.length === 1) return variants[0];
  const [most, odd] = variants.toSorted((left, right) => right[1].length - left[1].length);
  const [usual, unusual] = differenceOf(JSON.parse(most[0]) as Shape, JSON.parse(odd[0]) as Shape) as string[];
  throw new ShapeMismatch(
    new Map([
      [usual, most[1]],
      [unusual, odd[1]],
    ]),
  );
}
