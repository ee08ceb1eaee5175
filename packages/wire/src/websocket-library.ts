import { createRequire } from 'node:module';

let library: typeof import('ws') | undefined;

/** Loaded on first use, and through `require`: the ES wrapper of ws takes three times as long to load. */
export function webSockets(): typeof import('ws') {
  library ??= createRequire(import.meta.url)('ws') as typeof import('ws');
  return library;
}
