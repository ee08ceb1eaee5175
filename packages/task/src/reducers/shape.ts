/** The shape of an array or a record that a named reducer takes: all of it but the numbers. It is plain JSON. */
import { ShoalError } from '@shoal/base';
import { hasHiddenEntries } from '@shoal/codec/refused-properties';
import { arrayTypeOf, BUFFER, describeArray, describeValue, elementBytes, UINT8 } from '../values/arrays.ts';
import type { NamedReducer, NumericArray } from '../values/element-types.ts';

/** A leaf is its length times `KINDS`, plus its kind. */
export type Shape = number | Shape[] | { [key: string]: Shape };
type Path = readonly (string | number)[];

/** The kinds of leaves are the array types, and these. */
export const ONE_NUMBER = BUFFER + 1;
export const ONE_BIGINT = BUFFER + 2;
export const NUMBER_LIST = BUFFER + 3;
export const KINDS = 32;

const MAX_DEPTH = 100;

export function isComposite(value: unknown): value is unknown[] | Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === Array.prototype || prototype === Object.prototype || prototype === null;
}

export function shapeOf(value: unknown, reducer: NamedReducer, path: (string | number)[] = []): Shape {
  if (typeof value === 'number') return KINDS + ONE_NUMBER;
  if (typeof value === 'bigint') return KINDS + ONE_BIGINT;
  const type = arrayTypeOf(value);
  if (type !== undefined) return (value as NumericArray).length * KINDS + type;
  if (!isComposite(value)) throw notReducible(reducer, `${describeValue(value)}${describePlace(path)}`);
  if (path.length === MAX_DEPTH) throw notReducible(reducer, `a cycle, or more than ${MAX_DEPTH} levels`);
  if (hasHiddenEntries(value))
    throw notReducible(reducer, `a symbol key, or a named property of an array${describePlace(path)}`);
  if (Array.isArray(value) && isNumberList(value)) return value.length * KINDS + NUMBER_LIST;
  const shapeAt = (key: string | number): Shape => {
    path.push(key);
    const shape = shapeOf((value as Record<string, unknown>)[key], reducer, path);
    path.pop();
    return shape;
  };
  if (Array.isArray(value)) return Array.from(value, (_, index) => shapeAt(index));
  return Object.fromEntries(Object.keys(value).map((key) => [key, shapeAt(key)]));
}

/** What each has at the first place where they differ, if they do. The order of keys is no difference. */
export function differenceOf(left: Shape | undefined, right: Shape | undefined, path: Path = []): string[] | undefined {
  const [leftText, rightText] = [describeNode(left), describeNode(right)];
  if (leftText !== rightText) return [leftText + describePlace(path), rightText + describePlace(path)];
  if (typeof left !== 'object' || typeof right !== 'object') return undefined;
  const entryOf = (shape: object, key: string): Shape | undefined =>
    Object.hasOwn(shape, key) ? (shape as Record<string, Shape>)[key] : undefined;
  for (const key of new Set([...Object.keys(left), ...Object.keys(right)])) {
    const step = Array.isArray(left) ? Number(key) : key;
    const difference = differenceOf(entryOf(left, key), entryOf(right, key), [...path, step]);
    if (difference) return difference;
  }
  return undefined;
}

export function isNumberList(items: readonly unknown[]): boolean {
  for (let index = 0; index < items.length; index++) if (typeof items[index] !== 'number') return false;
  return true;
}

export function notReducible(reducer: NamedReducer, found: string): ShoalError {
  const expected = 'a number, a bigint, a typed array that is not clamped, or arrays and records of those';
  return new ShoalError('INVALID_ARGUMENT', `the '${reducer}' reducer takes ${expected}, got ${found}`);
}

function describeNode(shape: Shape | undefined): string {
  if (shape === undefined) return 'nothing';
  if (typeof shape === 'object') return Array.isArray(shape) ? `an array of ${shape.length}` : 'a record';
  const kind = shape % KINDS;
  const length = (shape - kind) / KINDS;
  if (kind <= BUFFER) return describeArray(kind === BUFFER ? UINT8 : kind, length * elementBytes(kind));
  if (kind === NUMBER_LIST) return `an array of ${length} ${length === 1 ? 'number' : 'numbers'}`;
  return kind === ONE_NUMBER ? 'a number' : 'a bigint';
}

function describePlace(path: Path): string {
  const steps = path.map((key) => (/^[A-Za-z_$][\w$]*$/.test(`${key}`) ? `.${key}` : `[${JSON.stringify(key)}]`));
  return path.length === 0 ? '' : ` at ${steps.join('').replace(/^\./, '')}`;
}
