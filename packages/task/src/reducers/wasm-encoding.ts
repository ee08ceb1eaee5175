/** The little of the WebAssembly binary format that the reducers need. */

/** Bytes, nested as the expression that they encode. */
export type Code = number | readonly Code[];

export const I32 = 0x7f;
export const V128 = 0x7b;

function flatten(code: Code, bytes: number[] = []): number[] {
  if (typeof code === 'number') bytes.push(code);
  else for (const part of code) flatten(part, bytes);
  return bytes;
}

/** LEB128 that reads the same signed or unsigned, for values that are not negative. */
function integer(value: number): Code {
  return value < 0x40 ? value : [0x80 | (value & 0x7f), integer(value >>> 7)];
}

const list = (items: readonly Code[]): Code => [integer(items.length), items];
const sized = (code: Code): Code => list(flatten(code));
const text = (name: string): Code => list([...Buffer.from(name)]);

export const getLocal = (local: number): Code => [0x20, local];
export const setLocal = (local: number, value: Code): Code => [value, 0x21, local];
export const i32 = (value: number): Code => [0x41, integer(value)];
export const i32Add = (a: Code, b: Code): Code => [a, b, 0x6a];
export const i32Below = (a: Code, b: Code): Code => [a, b, 0x49];
export const doWhile = (body: Code, condition: Code): Code => [0x03, 0x40, body, condition, 0x0d, 0, 0x0b];

export const simd = (opcode: number, ...operands: Code[]): Code => [operands, 0xfd, integer(opcode)];
export const loadVector = (address: Code, offset: number): Code => [simd(0x00, address), 4, integer(offset)];
export const storeVector = (address: Code, offset: number, value: Code): Code => [
  simd(0x0b, address, value),
  4,
  integer(offset),
];
/** A constant that repeats the bytes of one lane. */
export const repeatLane = (...lane: number[]): Code => [simd(0x0c), Array(16 / lane.length).fill(lane)];

/** A function of one i32, which is local 0, with no result. */
export interface WasmFunction {
  readonly name: string;
  readonly locals: readonly number[];
  readonly body: Code;
}

const SECTION = { types: 1, functions: 3, memories: 5, exports: 7, code: 10 };
const PAGE_BYTES = 65_536;

/** Encodes a module that exports `functions`, and a memory of fixed size as `memory`. */
export function encodeModule(functions: readonly WasmFunction[], memoryBytes: number): Uint8Array {
  const section = (id: number, items: readonly Code[]): Code => [id, sized(list(items))];
  const pages = integer(Math.ceil(memoryBytes / PAGE_BYTES));
  const signatures = functions.map(() => 0);
  const exported = functions.map(({ name }, index) => [text(name), 0x00, integer(index)]);
  const bodies = functions.map(({ locals, body }) => sized([list(locals.map((type) => [1, type])), body, 0x0b]));
  return Uint8Array.from(
    flatten([
      [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
      section(SECTION.types, [[0x60, list([I32]), list([])]]),
      section(SECTION.functions, signatures),
      section(SECTION.memories, [[0x01, pages, pages]]),
      section(SECTION.exports, [[text('memory'), 0x02, 0], ...exported]),
      section(SECTION.code, bodies),
    ]),
  );
}
