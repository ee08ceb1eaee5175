import { ShapeMismatch } from '../collectives/agreement.ts';
import { ANY_RANK, type Lane, type Work } from '../lanes/lane.ts';
import { ColumnLayout, type Columns } from '../reducers/columns.ts';
import { differenceOf, isComposite, shapeOf } from '../reducers/shape.ts';
import { decodeShape, encodeShape, Summary, type Variant } from '../reducers/summary.ts';
import { bytesOf, Misfit } from '../values/arrays.ts';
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

const LEFT_OUT = new Uint8Array(0);

/** A shape, worked out for the calls that pass it. */
interface Form {
  readonly shape: Uint8Array;
  readonly layout: ColumnLayout;
  readonly types: readonly number[];
}

/** Extends a reduction to arrays and records. A loop passes one shape, so the last is kept. */
export function withComposites(reducer: NamedReducer, reduce: ReduceOperand): ReduceOperand {
  let form: Form | undefined;
  return (lane, value, options) => {
    if (value === undefined) return new CompositeReduction(lane, reduce, undefined, intoOf(options));
    if (!isComposite(value)) return reduce(lane, value, options);
    const into = intoOf(options);
    if (into) throw new Misfit(into, 'an array or a record');
    if (!form?.layout.fits(value)) {
      const shape = shapeOf(value, reducer);
      const layout = new ColumnLayout(shape);
      form = { shape: encodeShape(shape), layout, types: layout.sections.map(({ type }) => type) };
    }
    return new CompositeReduction(lane, reduce, { form, columns: form.layout.flatten(value) }, undefined);
  };
}

/** Reduces a summary, and then each large column in place, all within one round. */
class CompositeReduction implements Work {
  readonly isSend: boolean;
  readonly parkedBytes: number | undefined;
  readonly uncapturedBytes = 0;
  private current: Work;
  private isCurrentDone = false;
  private readonly rest: Generator<Work, () => unknown, unknown>;
  private finish: () => unknown = () => undefined;

  constructor(
    lane: Lane,
    private readonly reduce: ReduceOperand,
    private readonly own: { readonly form: Form; readonly columns: Columns } | undefined,
    readonly into: NumericArray | undefined,
  ) {
    this.rest = this.steps(lane);
    this.current = this.rest.next().value as Work;
    this.isSend = this.current.isSend;
    const bytes = this.own?.columns.arrays.reduce((total, { byteLength }) => total + byteLength, 0) ?? 0;
    this.parkedBytes = this.isSend ? bytes : undefined;
  }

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
    const variant: Variant | undefined = own && {
      shape: own.form.shape,
      ranks: [lane.rank],
      types: own.form.types,
      columns: own.columns.arrays.map((array) => (isLarge(array) ? LEFT_OUT : bytesOf(array))),
      bigints: own.columns.bigints,
    };
    const first = yield this.reduce(lane, variant && new Summary([variant]), { into });
    // A root that adds nothing learns only now what the others passed.
    if (!own && !(first instanceof Summary)) return () => first;
    // A sender gets no result, and nor does the first rank of an exclusive scan.
    const combined = first instanceof Summary ? agreedVariant(first, variant) : undefined;
    const layout = own?.form.layout ?? new ColumnLayout(decodeShape((combined as Variant).shape));
    const { arrays } = own?.columns ?? layout.allocate();
    for (let index = 0; index < arrays.length; index++) {
      const array = arrays[index];
      if (isLarge(array)) yield this.reduce(lane, own && array, { into: array, borrow: true });
      else if (combined) (variant?.columns[index] ?? bytesOf(array)).set(combined.columns[index]);
    }
    return () => combined && deliver(layout.rebuild({ arrays, bigints: [...combined.bigints] }), into);
  }
}

function isLarge({ byteLength }: NumericArray): boolean {
  return byteLength >= LARGE_COLUMN_BYTES;
}

/** An exclusive scan leaves the member's own variant out of the summary, and it must agree too. */
function agreedVariant(summary: Summary, own: Variant | undefined): Variant {
  const variants = own && summary.indexOf(own) < 0 ? [...summary.variants, own] : summary.variants;
  if (variants.length === 1) return variants[0];
  const [most, odd] = variants.toSorted((left, right) => right.ranks.length - left.ranks.length);
  const [usual, unusual] = differenceOf(decodeShape(most.shape), decodeShape(odd.shape)) as string[];
  throw new ShapeMismatch(
    new Map([
      [usual, [...most.ranks]],
      [unusual, [...odd.ranks]],
    ]),
  );
}
