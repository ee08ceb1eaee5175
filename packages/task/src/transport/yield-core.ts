/** The part of WebAssembly used here, which Node's types leave to the DOM's. */
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => object };

let schedulerYield: (() => void) | undefined;

/** Offers this core to any other thread that can run, and returns at once if there is none. */
export function yieldCore(): void {
  schedulerYield ??= loadSchedulerYield();
  schedulerYield();
}

/** JavaScript has no word for it, but WASI does. Where WASI is denied, it does nothing. */
function loadSchedulerYield(): () => void {
  const { emitWarning } = process;
  // WASI announces on loading that it is experimental, which is no news for the user: they did not ask for it.
  process.emitWarning = () => {};
  try {
    const wasi = new (process.getBuiltinModule('node:wasi').WASI)({ version: 'preview1' });
    wasi.initialize({ exports: { memory: new WebAssembly.Memory({ initial: 0, maximum: 0 }) } });
    return wasi.wasiImport.sched_yield;
  } catch {
    return () => {};
  } finally {
    process.emitWarning = emitWarning;
  }
}
