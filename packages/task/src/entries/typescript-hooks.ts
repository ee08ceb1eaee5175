/** Module hooks that load TypeScript as ES modules, whatever the nearest package.json says. */
import { existsSync } from 'node:fs';
import type { LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { entryUrl } from '../entry-url.ts';
import { isTypeScript } from '../typescript/file-kind.ts';
import { resolveLikeBundler, transpile } from '../typescript/transpile.ts';

export const resolve: ResolveHook = async (specifier, context, next) => {
  // A job gets the copy of Shoal that runs it, so it needs none of its own.
  const own = /^shoal(?:\/(codec|cluster))?$/.exec(specifier);
  if (own) return { url: entryUrl(own[1] ?? 'index').href, format: 'module', shortCircuit: true };
  try {
    return await next(specifier, context);
  } catch (error) {
    const { parentURL } = context;
    if (!parentURL || !isTypeScript(parentURL)) throw error;
    const sibling = specifier.startsWith('.') && new URL(`${specifier.replace(/\.js$/, '')}.ts`, parentURL);
    if (sibling && existsSync(sibling)) return next(sibling.href, context);
    const path = await resolveLikeBundler(specifier, fileURLToPath(parentURL));
    if (!path) throw error;
    return next(pathToFileURL(path).href, context);
  }
};

export const load: LoadHook = async (url, context, next) => {
  if (isTypeScript(url)) return { format: 'module', source: await transpile(fileURLToPath(url)), shortCircuit: true };
  // TypeScript lets JSON be imported without saying so.
  return next(url, url.endsWith('.json') ? { ...context, importAttributes: { type: 'json' } } : context);
};
