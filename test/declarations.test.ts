// Reads the built declarations, as an editor does.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, SymbolFlags } from 'typescript/sync';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from './support/command.ts';

test('every public name has a doc comment', () => {
  const entries = ['index', 'codec', 'cluster'].map((name) => join(ROOT, `dist/types/${name}.d.ts`));
  const api = new API({ cwd: ROOT });
  onTestFinished(() => api.close());
  const program = api.createProgram(entries, { noLib: true });
  const { checker } = program.getProject();

  for (const entry of entries) {
    const file = program.getSourceFile(entry);
    expect(file, `${entry} comes from \`npm run build -- --types\``).toBeDefined();
    const names = checker.getExportsOfModule(checker.getSymbolAtLocation(file));
    const bare = names.filter((name) => {
      const declared = name.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(name) : name;
      return !checker.getDocumentationCommentOfSymbol(declared);
    });
    expect(names.length).toBeGreaterThan(0);
    expect(
      bare.map(({ name }) => name),
      entry,
    ).toEqual([]);
  }
});

// In the checkout a missing one is found among the workspace's links, but an install has none.
test('the declarations bring every package of the workspace that they import', () => {
  const types = join(ROOT, 'dist/types');
  const imported = readdirSync(types, { recursive: true })
    .filter((path) => path.endsWith('.d.ts'))
    .flatMap((path) => [...readFileSync(join(types, path), 'utf8').matchAll(/['"]@shoal\/(\w+)/g)])
    .map(([, name]) => name);
  expect(new Set(imported)).toEqual(new Set(readdirSync(join(types, 'node_modules/@shoal'))));
});
