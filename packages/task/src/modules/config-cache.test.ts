import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Resolver } from './resolver.ts';

const require = createRequire(import.meta.url);

function project() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'shoal-config-')));
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  const job = join(folder, 'job.ts');
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  return { folder, job, write, options: () => new Resolver().compilerOptions(job) };
}

test('a tsconfig.json is parsed once, and again after an edit', () => {
  const { write, options } = project();
  const parser = require.resolve('get-tsconfig');
  for (const jsxFactory of ['a', 'b']) {
    write('tsconfig.json', JSON.stringify({ compilerOptions: { jsxFactory } }));
    expect(options()).toEqual({ jsxFactory });
    delete require.cache[parser];
    expect(options()).toEqual({ jsxFactory });
    expect(require.cache[parser]).toBeUndefined();
  }
});

test.each(['extends', '\\u0065xtends'])('an edit to the base that %s names takes effect', (key) => {
  const { write, options } = project();
  write('tsconfig.json', `{ "${key}": "./base.json" }`);
  for (const jsxFactory of ['a', 'b']) {
    write('base.json', JSON.stringify({ compilerOptions: { jsxFactory } }));
    expect(options()).toEqual({ jsxFactory });
  }
});

test('paths map names on every reading', () => {
  const { folder, job, write } = project();
  write('tsconfig.json', '{ "compilerOptions": { "paths": { "alias": ["./real.ts"] } } }');
  write('real.ts', '');
  for (const _ of [1, 2]) expect(new Resolver().find('alias', job)).toBe(join(folder, 'real.ts'));
});
