import { malformed } from '../codec-error.ts';
import { defineOwn } from './properties.ts';

type Properties = Record<string, unknown>;

const BASES = new Map<unknown, { prototype: Error }>(
  [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, AggregateError].map((base) => [
    base.name,
    base,
  ]),
);

export function isError(value: object): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === '[object Error]';
}

/** The nearest built-in class, the non-enumerable properties, and the enumerable ones. */
export function errorToParts(error: Error): unknown[] {
  let prototype = Object.getPrototypeOf(error);
  while (prototype && !BASES.has(prototype.constructor?.name)) prototype = Object.getPrototypeOf(prototype);
  const base: string = prototype?.constructor.name ?? 'Error';
  const hidden: Properties = {};
  const visible: Properties = {};
  for (const key of Object.getOwnPropertyNames(error)) {
    const enumerable = Object.prototype.propertyIsEnumerable.call(error, key);
    defineOwn(enumerable ? visible : hidden, key, Reflect.get(error, key));
  }
  // A subclass, such as DOMException, may keep these on its prototype, which does not travel.
  for (const key of ['name', 'message', 'code']) {
    const value = Reflect.get(error, key);
    if (!Object.hasOwn(error, key) && value !== Reflect.get(BASES.get(base)?.prototype ?? {}, key)) hidden[key] = value;
  }
  return [base, hidden, visible];
}

export function errorFromParts([base, hidden, visible]: unknown[]): Error {
  const Base = BASES.get(base);
  if (!Base || !isProperties(hidden) || !isProperties(visible)) throw malformed('an Error has the wrong parts');
  const error: Error = Object.setPrototypeOf(new Error(), Base.prototype);
  delete error.stack;
  for (const key of Object.keys(hidden)) defineOwn(error, key, hidden[key], false);
  for (const key of Object.keys(visible)) defineOwn(error, key, visible[key]);
  return error;
}

function isProperties(value: unknown): value is Properties {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}
