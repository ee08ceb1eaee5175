import { register } from 'node:module';
import { entryUrl } from '../entry-url.ts';
import { BUNDLE_LAYOUT, importBundled } from './bundled-modules.ts';
import { isTypeScript } from './file-kind.ts';

let hooks: Promise<void> | undefined;

/** Imports a user's module. TypeScript needs hooks, which cost a thread, so they wait until there is some. */
export async function importModule(url: string): Promise<Record<string, unknown>> {
  const bundle = process.env[BUNDLE_LAYOUT.variable];
  if (bundle) return importBundled(bundle, url);
  if (isTypeScript(url)) hooks ??= registerHooks();
  await hooks;
  return import(url);
}

async function registerHooks(): Promise<void> {
  // From here on every file takes a trip to the hooks' thread, so Shoal's own are loaded first.
  await import(entryUrl('index').href);
  process.setSourceMapsEnabled(true);
  register(entryUrl('typescript-hooks'));
}
