// A code block that names a file is written to that file, and a console block is run beside the page's files.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, start } from './support/command.ts';
import { testFolder } from './support/folder.ts';

const pages = ['README.md', 'CONTRIBUTING.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), 'utf8') }));

const samples = pages.flatMap(({ path, text }) => {
  const files = Object.fromEntries(
    [...text.matchAll(/^```\w+ (\S+)\n(.*?)^```/gms)].map(([, name, code]) => [name, code]),
  );
  return [...text.matchAll(/^```console\n\$ (.*?)\n(.*?)^```/gms)].map(([, command, output]) => ({
    path,
    files,
    command,
    output,
  }));
});

test.each(samples)('$path: $command', async ({ files, command, output }) => {
  const script = `shoal() { "${process.execPath}" "${join(ROOT, 'bin/shoal.js')}" "$@"; }; ${command.replace(/^npx /, '')}`;
  const { code, stdout, stderr } = await start('sh', ['-c', script], { cwd: testFolder(files) }).outcome;
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: output });
});

test('every error code is documented, and appears in a test', () => {
  const codes = [...readFileSync(join(ROOT, 'packages/wire/src/errors.ts'), 'utf8').matchAll(/\| '(\w+)'/g)].map(
    ([, code]) => code,
  );
  const documented = readFileSync(join(ROOT, 'docs/errors.md'), 'utf8');
  const tests = ['test', ...readdirSync(join(ROOT, 'packages')).map((name) => `packages/${name}/src`)]
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(ROOT, folder, name)))
    .filter((path) => path.endsWith('.test.ts'))
    .map((path) => readFileSync(path, 'utf8'))
    .join();
  expect(codes.length).toBeGreaterThan(0);
  expect(codes.filter((code) => !documented.includes(`\`${code}\``))).toEqual([]);
  expect(codes.filter((code) => !tests.includes(code))).toEqual([]);
});
