import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../harness/commands.ts';
import { type Cell, cell } from './values.ts';

const FILES = {
  "ws's package.json": 'ws/package.json',
  "TypeScript's tsconfig schema": 'typescript/schemas/tsconfig.schema.json',
  "Biome's configuration schema": '@biomejs/biome/configuration_schema.json',
};

/** Real JSON, from installed packages. */
export function fileCells(): Cell[] {
  return Object.entries(FILES).map(([name, path]) =>
    cell(name, [JSON.parse(readFileSync(join(ROOT, 'node_modules', path), 'utf8'))]),
  );
}
