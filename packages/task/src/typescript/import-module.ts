import { register } from 'node:module';
import { entryUrl } from '../entry-url.ts';
import { BUNDLE_LAYOUT, importBundled } from './bundled-modules.ts';

export const TYPESCRIPT_FILE = /\.(ts|mts|tsx)$/;
let registered = false;

/** Imports a user's module. TypeScript needs hooks, which cost a thread, so they wait until there is some. */
export function importModule(url: string): Promise<Record<string, unknown>> {
  const bundle = process.env[BUNDLE_LAYOUT.variable];
  if (bundle) return importBundled(bundle, url);
  if (!registered && TYPESCRIPT_FILE.test(new URL(url).pathname)) {
    registered = true;
    process.setSourceMapsEnabled(true);
    register(entryUrl('typescript-hooks'));
  }
  return import(url);
}
