import { digest } from './digest.ts';
import { needsTranspiling } from './file-kinds.ts';
import type { Resolver } from './resolver.ts';

/** Covers all that decides what a file does. */
export function sourceDigest(path: string, source: Uint8Array, resolver: Resolver): string {
  return digest(source, needsTranspiling(path) ? JSON.stringify(resolver.compilerOptions(path)) : '');
}

export function changedCode(path: string): Error {
  const file = needsTranspiling(path) ? `${path}, or its tsconfig.json,` : path;
  return new Error(
    `${file} has changed since the driver loaded it, or differs on this host. A job never mixes two versions of its code: start it again`,
  );
}
