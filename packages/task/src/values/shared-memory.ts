const counterweights = new WeakMap<SharedArrayBuffer, ArrayBufferLike>();

/**
 * V8 does not count shared memory towards its next collection, so a thread that drops such buffers in a loop would
 * never free them. Each is paired with a private buffer of its size, which V8 does count. Its pages are never touched.
 */
export function accountFor(memory: SharedArrayBuffer): SharedArrayBuffer {
  counterweights.set(memory, Buffer.allocUnsafeSlow(memory.byteLength).buffer);
  return memory;
}
