import { ARRAY_CLASSES, type ArrayClass, NAMED_REDUCERS, type NamedReducer } from '../values/element-types.ts';
import { vectorOperation } from './vector-operations.ts';
import * as wasm from './wasm-encoding.ts';
import { BLOCK_BYTES, type Kernel, type Workspace } from './workspace.ts';

// TypeScript declares this global only along with the browser's.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Record<string, Kernel> & { memory: { buffer: ArrayBuffer } } };
};

const VECTOR_BYTES = 16;
const VECTORS_PER_TURN = 4;
const LOCAL = { length: 0, position: 1, left: 2, right: 3 };

const kernelName = (reducer: NamedReducer, arrayClass: ArrayClass): string => `${reducer} ${arrayClass.name}`;

/** The loop runs on to the end of its last turn, which a block has room for, so it needs no scalar tail. */
function kernelFunction(reducer: NamedReducer, arrayClass: ArrayClass): wasm.WasmFunction {
  const position = wasm.getLocal(LOCAL.position);
  const combined = vectorOperation(reducer, arrayClass.name)(wasm.getLocal(LOCAL.left), wasm.getLocal(LOCAL.right));
  const steps = Array.from({ length: VECTORS_PER_TURN }, (_, step) => [
    wasm.setLocal(LOCAL.left, wasm.loadVector(position, step * VECTOR_BYTES)),
    wasm.setLocal(LOCAL.right, wasm.loadVector(position, BLOCK_BYTES + step * VECTOR_BYTES)),
    wasm.storeVector(position, step * VECTOR_BYTES, combined),
  ]);
  const advance = wasm.setLocal(LOCAL.position, wasm.i32Add(position, wasm.i32(VECTORS_PER_TURN * VECTOR_BYTES)));
  return {
    name: kernelName(reducer, arrayClass),
    locals: [wasm.I32, wasm.V128, wasm.V128],
    body: wasm.doWhile([steps, advance], wasm.i32Below(position, wasm.getLocal(LOCAL.length))),
  };
}

/** Assembles every kernel into one module, because each module and each memory reserves address space. */
export function createSimdWorkspace(): Workspace {
  const functions = NAMED_REDUCERS.flatMap((reducer) => ARRAY_CLASSES.map((type) => kernelFunction(reducer, type)));
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(wasm.encodeModule(functions, 2 * BLOCK_BYTES)));
  return {
    memory: new Uint8Array(exports.memory.buffer),
    kernel: (reducer, arrayClass) => exports[kernelName(reducer, arrayClass)],
  };
}
