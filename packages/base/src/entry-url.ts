import { existsSync } from 'node:fs';
import { ShoalError } from './errors.ts';

/** The build puts every entry point and every shared chunk in one folder. */
export function entryUrl(name: string): URL {
  // A user's bundler leaves `import.meta` empty when it writes CommonJS.
  if (!import.meta.url) throw bundledIn();
  return new URL(`./${name}.js`, import.meta.url);
}

/** Throws if a user's bundler has taken this code away from the files that evaluators start from. */
export function requireEntries(): void {
  if (!existsSync(entryUrl('evaluator-process'))) throw bundledIn();
}

function bundledIn(): ShoalError {
  return new ShoalError(
    'BAD_JOB',
    "Shoal has been bundled into this program, but evaluators start from its own files: leave it out of the bundle, as with esbuild's --external:shoal, and install it beside the program (see docs/guides/deploying.md in the shoal package)",
  );
}
