import type { NamedReducer } from '../values/element-types.ts';
import { type Code, i32, repeatLane, simd } from './wasm-encoding.ts';

/** Code that combines two vectors lane by lane. It may evaluate an operand more than once. */
export type VectorOperation = (a: Code, b: Code) => Code;

const V128_AND = 0x4e;
const V128_XOR = 0x51;
const V128_BITSELECT = 0x52;
const I16X8_SHR_U = 0x8d;
const I16X8_MUL = 0x95;
const I64X2_LT_S = 0xd8;

/** There is no 8-bit multiplication, so even and odd bytes are multiplied apart, in 16-bit lanes. */
const byteProduct: VectorOperation = (a, b) => {
  const even = simd(I16X8_MUL, a, b);
  const odd = simd(I16X8_MUL, simd(I16X8_SHR_U, a, i32(8)), simd(V128_AND, b, repeatLane(0, 0xff)));
  return simd(V128_BITSELECT, even, odd, repeatLane(0xff, 0));
};

const signedLess: VectorOperation = (a, b) => simd(I64X2_LT_S, a, b);

/** 64-bit lanes compare only as signed. Flipping the top bits gives the unsigned order. */
const unsignedLess: VectorOperation = (a, b) => {
  const topBit = repeatLane(0, 0, 0, 0, 0, 0, 0, 0x80);
  return signedLess(simd(V128_XOR, a, topBit), simd(V128_XOR, b, topBit));
};

function extremesBy(less: VectorOperation): Record<'min' | 'max', VectorOperation> {
  return {
    min: (a, b) => simd(V128_BITSELECT, a, b, less(a, b)),
    max: (a, b) => simd(V128_BITSELECT, b, a, less(a, b)),
  };
}

/** A number is the opcode of the one instruction that does the job. Float min and max are those of `Math`. */
const OPERATIONS: Record<string, Record<NamedReducer, number | VectorOperation>> = {
  Float64Array: { sum: 0xf0, product: 0xf2, min: 0xf4, max: 0xf5 },
  Float32Array: { sum: 0xe4, product: 0xe6, min: 0xe8, max: 0xe9 },
  Int32Array: { sum: 0xae, product: 0xb5, min: 0xb6, max: 0xb8 },
  Uint32Array: { sum: 0xae, product: 0xb5, min: 0xb7, max: 0xb9 },
  Int16Array: { sum: 0x8e, product: I16X8_MUL, min: 0x96, max: 0x98 },
  Uint16Array: { sum: 0x8e, product: I16X8_MUL, min: 0x97, max: 0x99 },
  Int8Array: { sum: 0x6e, product: byteProduct, min: 0x76, max: 0x78 },
  Uint8Array: { sum: 0x6e, product: byteProduct, min: 0x77, max: 0x79 },
  BigInt64Array: { sum: 0xce, product: 0xd5, ...extremesBy(signedLess) },
  BigUint64Array: { sum: 0xce, product: 0xd5, ...extremesBy(unsignedLess) },
};

export function vectorOperation(reducer: NamedReducer, arrayName: string): VectorOperation {
  const operation = OPERATIONS[arrayName][reducer];
  return typeof operation === 'number' ? (a, b) => simd(operation, a, b) : operation;
}
