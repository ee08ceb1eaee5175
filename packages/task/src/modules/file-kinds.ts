import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { entryUrl } from '@shoal/base';

/** TypeScript and JSX, which Node cannot run as they are. */
export function needsTranspiling(path: string): boolean {
  return /\.([cm]?ts|[jt]sx)$/.test(path);
}

export function isScript(path: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(path);
}

/** JSON and text, which can be imported without an import attribute. */
export function isData(path: string): boolean {
  return /\.(json|txt)$/.test(path);
}

export function isInstalled(path: string): boolean {
  return path.includes('/node_modules/');
}

export function isOwnSource(path: string): boolean {
  if (isInstalled(path) || /\.d\.[cm]?ts$/.test(path)) return false;
  return (isScript(path) || isData(path)) && dirname(path) !== dirname(fileURLToPath(entryUrl('index')));
}

/** The entry point of the running copy of Shoal that `specifier` names, if any. */
export function shoalEntry(specifier: string): string | undefined {
  const match = /^shoal(?:\/(codec|cluster))?$/.exec(specifier);
  return match ? (match[1] ?? 'index') : undefined;
}
