import { register } from 'node:module';
import { entryUrl } from '../entry-url.ts';

export const TYPESCRIPT_FILE = /\.(ts|mts|tsx)$/;
let registered = false;

/** Imports a user's module. TypeScript needs hooks, which cost a thread, so they wait until there is some. */
export function importModule(url: string): Promise<Record<string, unknown>> {
  if (!registered && TYPESCRIPT_FILE.test(new URL(url).pathname)) {
    registered = true;
    process.setSourceMapsEnabled(true);
    register(entryUrl('typescript-hooks'));
  }
  return import(url);
}
