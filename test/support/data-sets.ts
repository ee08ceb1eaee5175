import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { testFolder } from './folder.ts';

/** A partition for each letter, for the `spelling` steps. */
export const named = (names: string, extra = {}) => [...names].map((name) => ({ spec: { name, ...extra } }));

export const linesOf = (path: string) => readFileSync(path, 'utf8').split('\n').filter(Boolean).sort();

/** An empty journal, and a gate that is shut until its file is removed. */
export function files() {
  const folder = testFolder({ journal: '', gate: '' });
  return { journal: join(folder, 'journal'), gate: join(folder, 'gate') };
}
