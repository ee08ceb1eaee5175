import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { ARRAY_CLASSES, NAMED_REDUCERS } from '../values/element-types.ts';
import { combinerFor } from './combine.ts';
import { createSimdWorkspace } from './simd-workspace.ts';
import { BLOCK_BYTES } from './workspace.ts';

const FLOAT_EDGES = [0, -0, NaN, Infinity, -Infinity, 1, -1, 0.1, 5e-324, 1e-45, 3.4e38, 1.7e308, 2 ** 24 + 1];
const INTEGER_EDGES = [0n, 1n, -1n, ...[7n, 15n, 31n, 63n].flatMap((bit) => [1n << bit, (1n << bit) - 1n])];
const PAIRS = NAMED_REDUCERS.flatMap((reducer) => ARRAY_CLASSES.map((Class, type) => [reducer, Class.name, type]));

const isFloat = (Class) => Class.name.startsWith('Float');
const bytesOf = (array) => new Uint8Array(array.buffer);

/** Integer products are exact, as bigints, before they wrap. */
function model(reducer, Class, a, b) {
  if (reducer === 'sum') return a + b;
  if (typeof a === 'bigint') return { product: a * b, ...(a < b ? { min: a, max: b } : { min: b, max: a }) }[reducer];
  if (reducer !== 'product') return Math[reducer](a, b);
  return isFloat(Class) ? a * b : Number(BigInt.asIntN(32, BigInt(a) * BigInt(b)));
}

function expectModel(reducer, Class, out, left, right) {
  const actual = new Class(Uint8Array.from(out).buffer);
  const expected = left.map((a, i) => model(reducer, Class, a, right[i]));
  const wrong = expected.findIndex((value, i) => !Object.is(value, actual[i]));
  expect(actual[wrong], `element ${wrong}: ${left[wrong]} and ${right[wrong]}`).toBe(expected[wrong]);
}

function randomElements(Class, count, seed) {
  const array = new Class(count);
  const bytes = bytesOf(array);
  for (let i = 0, state = seed; i < bytes.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    bytes[i] = state >>> 24;
  }
  return array;
}

const placement = fc.record({ shared: fc.boolean(), asBuffer: fc.boolean(), offset: fc.nat(9) });

function place(bytes, { shared, asBuffer, offset }) {
  const memory = new (shared ? SharedArrayBuffer : ArrayBuffer)(offset + bytes.length + 64);
  const view = asBuffer ? Buffer.from(memory, offset, bytes.length) : new Uint8Array(memory, offset, bytes.length);
  view.set(bytes);
  return view;
}

async function withoutWebAssemblyMemory() {
  vi.resetModules();
  const refusal = vi.spyOn(WebAssembly, 'Instance').mockImplementation(function refuse() {
    throw new RangeError('Out of memory: Cannot allocate Wasm memory for new instance');
  });
  const fresh = await import('./combine.ts');
  const atImport = refusal.mock.calls.length;
  fresh.combinerFor('sum', 0);
  fresh.combinerFor('min', 1);
  const afterUse = refusal.mock.calls.length;
  refusal.mockRestore();
  return { combinerFor: fresh.combinerFor, atImport, afterUse };
}

const scalar = await withoutWebAssemblyMemory();

describe.each([
  ['SIMD', combinerFor],
  ['scalar', scalar.combinerFor],
])('%s', (_, combinerFor) => {
  test.each(PAIRS)('%s of %s equals the model', (reducer, _name, type) => {
    const Class = ARRAY_CLASSES[type];
    const combine = combinerFor(reducer, type);
    const edges = isFloat(Class) ? FLOAT_EDGES : INTEGER_EDGES.map(Class.name.startsWith('Big') ? BigInt : Number);
    const rows = Class.from(edges.flatMap((a) => edges.map(() => a)));
    const columns = Class.from(edges.flatMap(() => edges));
    const table = new Uint8Array(rows.byteLength);
    combine(table, bytesOf(rows), bytesOf(columns));
    expectModel(reducer, Class, table, rows, columns);

    const cases = fc.record({
      count: fc.nat(300),
      seeds: fc.tuple(fc.integer(), fc.integer()),
      places: fc.tuple(placement, placement, placement),
      into: fc.nat(2),
    });
    const property = fc.property(cases, ({ count, seeds, places, into }) => {
      const [left, right] = seeds.map((seed) => randomElements(Class, count, seed));
      const before = [bytesOf(left), bytesOf(right), new Uint8Array(left.byteLength)];
      const views = before.map((bytes, i) => place(bytes, places[i]));
      combine(views[into], views[0], views[1]);
      expectModel(reducer, Class, views[into], left, right);
      views[into].set(before[into]);
      const changed = views.filter((view, i) => Buffer.compare(bytesOf(view), bytesOf(place(before[i], places[i]))));
      expect(changed).toEqual([]);
    });
    fc.assert(property, { seed: 41 + type, numRuns: 12 });
  });

  test.each([-8, 0, 8, BLOCK_BYTES, BLOCK_BYTES + 520])('combines a block and %i bytes, in place', (extra) => {
    const [left, right] = [1, 2].map((seed) => randomElements(Float64Array, (BLOCK_BYTES + extra) / 8, seed));
    for (const into of [0, 1]) {
      const views = [left, right].map((array, i) => place(bytesOf(array), { shared: true, asBuffer: i, offset: 3 }));
      combinerFor('sum', 0)(views[into], views[0], views[1]);
      expectModel('sum', Float64Array, views[into], left, right);
    }
  });
});

test('the module is valid, so the scalar kernels are not standing in for it', () => {
  expect(createSimdWorkspace().memory.length).toBeGreaterThanOrEqual(2 * BLOCK_BYTES);
});

test('the module is instantiated once, at first use', () => {
  expect(scalar).toMatchObject({ atImport: 0, afterUse: 1 });
  expect(combinerFor('sum', 3)).toBe(combinerFor('sum', 3));
});

test('refuses unknown reducers and types, unequal lengths and split elements', () => {
  const failure = (code) => expect.objectContaining({ code });
  expect(() => combinerFor('mean', 0)).toThrow(failure('INVALID_ARGUMENT'));
  expect(() => combinerFor('sum', ARRAY_CLASSES.length)).toThrow(failure('INVALID_ARGUMENT'));
  for (const lengths of ['8 8 16', '8 0 8', '16 8 8', '12 12 12']) {
    const views = lengths.split(' ').map((length) => new Uint8Array(Number(length)));
    expect(() => combinerFor('sum', 0)(...views)).toThrow(failure('SHAPE_MISMATCH'));
  }
});
