// A shape that is used often gets a writer and a builder of its own. The engine then learns each field's type, reads
// it at a fixed offset, keeps its numbers unboxed and allocates the object in one step.
//
// The source text is made of constants and counters alone. The keys, which are untrusted, arrive as arguments.
import { Op } from './format.ts';

export interface FieldSink {
  number(value: number): void;
  string(value: string): void;
  boolean(value: boolean): void;
  field(object: object, key: string, value: unknown, depth: number): void;
}

export interface FieldSource {
  opcode(): number;
  int32(): number;
  float64(): number;
  string(length: number): string;
  valueAfter(opcode: number, depth: number): unknown;
}

export type Writer = (sink: FieldSink, object: object, depth: number) => void;
export type Matcher = (object: object) => boolean;
export type Builder = new (source: FieldSource, depth: number) => object;

let serial = 0;

function compile<Compiled>(
  keys: string[],
  parameters: string,
  body: (names: string[]) => string,
): Compiled | undefined {
  const names = keys.map((_, i) => `k${i}`);
  // The serial number keeps the engine from sharing one function, and its type feedback, among all shapes of a size.
  // The function has no name, which debuggers would show as the class of what it builds.
  const source = `'use strict'; /* ${serial++} */ return function (${parameters}) { ${body(names)} };`;
  try {
    return new Function(...names, source)(...keys);
  } catch (error) {
    // Where a content security policy forbids compiling, every shape keeps going key by key.
    if (error instanceof EvalError) return undefined;
    throw error;
  }
}

export function compileWriter(keys: string[]): Writer | undefined {
  const write = (name: string): string => `{
    const value = object[${name}];
    if (typeof value === 'number') sink.number(value);
    else if (typeof value === 'string') sink.string(value);
    else if (typeof value === 'boolean') sink.boolean(value);
    else sink.field(object, ${name}, value, depth);
  }`;
  return compile(keys, 'sink, object, depth', (names) => names.map(write).join(''));
}

/** Whether an object is a plain one with just these keys. `in` tells the engine its layout, and so its prototype. */
export function compileMatcher(keys: string[]): Matcher | undefined {
  const body = (names: string[]): string => `let count = 0;
    for (const key in object) {
      if (!Object.prototype.hasOwnProperty.call(object, key)) return false;
      switch (count++) {
        ${names.map((name, i) => `case ${i}: if (key === ${name}) continue; return false;`).join('')}
        default: return false;
      }
    }
    return count === ${names.length} && k0 in object && Object.getPrototypeOf(object) === Object.prototype;`;
  return keys.length > 0 ? compile(keys, 'object', body) : undefined;
}

/**
 * It assigns, because a literal with computed keys calls into the runtime for each key until it is optimized. It does
 * so in a constructor of plain objects, which makes room for every key at once.
 */
export function compileBuilder(keys: string[]): Builder | undefined {
  const value = `(opcode = source.opcode()) < ${Op.SHORT_STRING} ? opcode
    : opcode < ${Op.SHORT_ARRAY} ? source.string(opcode - ${Op.SHORT_STRING})
    : opcode === ${Op.INT32} ? source.int32()
    : opcode === ${Op.FLOAT64} ? source.float64()
    : opcode === ${Op.TRUE} || opcode === ${Op.FALSE} ? opcode === ${Op.TRUE}
    : source.valueAfter(opcode, depth)`;
  const read = (name: string, i: number): string =>
    keys[i] in Object.prototype
      ? `Object.defineProperty(this, ${name}, { value: ${value}, enumerable: true, writable: true, configurable: true });`
      : `this[${name}] = ${value};`;
  const builder = compile<Builder>(keys, 'source, depth', (names) => `let opcode; ${names.map(read).join('')}`);
  if (builder) builder.prototype = Object.prototype;
  return builder;
}
