// A code block that names a file is written to that file, and a console block is run beside the page's files.
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, SHOAL, start } from './support/command.ts';
import { testFolder } from './support/folder.ts';
import { filesOf, samplesOf } from './support/samples.ts';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  'packages/codec/README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((name) => `docs/${name}`),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), 'utf8') }));

const samples = pages.flatMap(({ path, text }) =>
  samplesOf(text).map((sample) => ({ path, files: filesOf(text), ...sample })),
);

/** A project that has the page's files, with Shoal and its codec installed. */
function projectWith(files: Record<string, string>): string {
  const folder = testFolder({
    ...files,
    'node_modules/@shoal/codec/index.js': "export * from 'shoal/codec';",
    'node_modules/@shoal/codec/package.json': '{ "type": "module", "exports": "./index.js" }',
  });
  symlinkSync(ROOT, join(folder, 'node_modules/shoal'));
  return folder;
}

test.each(samples)('$path: $command', { tags: ['long'] }, async ({ files, command, output }) => {
  const script = `node() { "$NODE" "$@"; }; shoal() { node "$SHOAL" "$@"; }; ${command.replaceAll('npx ', '')}`;
  const options = { cwd: projectWith(files), env: { NODE: process.execPath, SHOAL, FORCE_COLOR: undefined } };
  const { code, stdout, stderr } = await start('sh', ['-c', script], options).outcome;
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: output });
});

const proseOf = (text: string) => text.replace(/^```.*?^```/gms, '');

const anchorsOf = (file: string) =>
  [...proseOf(readFileSync(file, 'utf8')).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every relative link leads to a file, and to a heading if it names one', () => {
  const links = pages.flatMap(({ path, text }) =>
    [...proseOf(text).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
      path,
      file: target ? join(ROOT, dirname(path), target) : join(ROOT, path),
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(0);
  expect(
    links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))),
  ).toEqual([]);
});

test('every error code is documented, and appears in a test', () => {
  const codes = [...readFileSync(join(ROOT, 'packages/base/src/errors.ts'), 'utf8').matchAll(/\| '(\w+)'/g)].map(
    ([, code]) => code,
  );
  const documented = readFileSync(join(ROOT, 'docs/reference/errors.md'), 'utf8');
  const tests = ['test', ...readdirSync(join(ROOT, 'packages')).map((name) => `packages/${name}/src`)]
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(ROOT, folder, name)))
    .filter((path) => path.endsWith('.test.ts'))
    .map((path) => readFileSync(path, 'utf8'))
    .join();
  expect(codes.length).toBeGreaterThan(0);
  expect(codes.filter((code) => !documented.includes(`\`${code}\``))).toEqual([]);
  expect(codes.filter((code) => !tests.includes(code))).toEqual([]);
});
