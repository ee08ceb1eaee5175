import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shoalAt, testCluster } from './support/cluster.ts';
import { ROOT, start, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';

const TSC_BUILT = `Object.defineProperty(exports, '__esModule', { value: true });
  exports.default = () => 'default'; exports.named = 'named';`;

/** Each case is a folder whose `entry` exports `value`. */
const CASES: Record<string, { entry?: string; files: Record<string, string>; value: unknown }> = {
  'paths win over an installed package': {
    files: {
      'tsconfig.json': '{ "extends": "./base.json" }',
      'base.json': '{ "compilerOptions": { "paths": { "lib": ["./own/lib"] } } } // with a comment',
      'own/lib.ts': "export const value: string = 'own';",
      'node_modules/lib/index.js': "exports.value = 'installed';",
      'case.ts': "export { value } from 'lib';",
    },
    value: 'own',
  },
  'in JavaScript, paths serve the names that are not installed': {
    entry: 'case.mjs',
    files: {
      'jsconfig.json': '{ "compilerOptions": { "paths": { "*": ["./own/*"] } } }',
      'own/lib.js': "exports.a = 'own';",
      'own/other.js': "exports.b = 'own';",
      'node_modules/lib/index.js': "exports.a = 'installed';",
      'case.mjs': "import { a } from 'lib'; import { b } from 'other'; export const value = [a, b];",
    },
    value: ['installed', 'own'],
  },
  'the default import of CommonJS is its module.exports': {
    files: {
      'node_modules/lib/index.js': TSC_BUILT,
      'plain.js': "import lib from 'lib'; export const fromJs = lib.named;",
      'case.ts': `import lib, { named } from 'lib'; import { fromJs } from './plain.js';
        export const value = [lib.default(), named, fromJs, (await import('lib')).default.named];`,
    },
    value: ['default', 'named', 'named', 'named'],
  },
  'names that CommonJS computes': {
    files: {
      'node_modules/lib/index.js': "for (const name of ['a', 'b']) exports[name] = name;",
      'case.ts': `import { a } from 'lib'; import * as lib from 'lib';
        export const value = [a, lib.b];`,
    },
    value: ['a', 'b'],
  },
  'the whole namespace of CommonJS, as it was when first imported': {
    files: {
      'node_modules/lib/index.js': 'module.exports = (() => ({ rate: 5 }))();',
      'node_modules/mapped/package.json': '{ "exports": "./main.js" }',
      'node_modules/mapped/main.js': 'module.exports = (() => ({ rate: 6 }))();',
      'counter.cjs': 'exports.n = 1; exports.bump = () => { exports.n++; };',
      'late.ts': "import { n } from './counter.cjs'; export default n;",
      'barrel.ts': "export * from 'lib';",
      'case.ts': `import * as lib from 'lib'; import { n, bump } from './counter.cjs'; import { rate } from './barrel';
        const key = 'rate'; bump();
        export const value = [lib[key], { ...lib }.rate, rate, (await import('mapped')).rate, n, (await import('./late')).default];`,
    },
    value: [5, 5, 5, 6, 1, 1],
  },
  'an installed package wins over baseUrl, and over JSON': {
    files: {
      'tsconfig.json': '{ "compilerOptions": { "baseUrl": ".", "paths": { "fire*": ["./fire*"] } } }',
      'config.json': '"own"',
      'firebase.json': '"own"',
      'other.ts': "export default 'own';",
      'node_modules/config/index.js': "module.exports = 'installed';",
      'node_modules/firebase/index.js': "module.exports = 'installed';",
      'case.ts': `import a from 'config'; import b from 'firebase'; import c from 'other';
        export const value = [a, b, c];`,
    },
    value: ['installed', 'installed', 'own'],
  },
  'JavaScript under a tsconfig.json whose base is not installed': {
    entry: 'case.mjs',
    files: {
      'tsconfig.json': '{ "extends": "@tsconfig/absent/tsconfig.json" }',
      'node_modules/lib/index.js': 'exports.a = 1;',
      'own.js': 'exports.b = 2;',
      'case.mjs': "import { a } from 'lib'; import { b } from './own.js'; export const value = [a, b];",
    },
    value: [1, 2],
  },
  'JSON by name, as a namespace, with an attribute and required': {
    files: {
      'data.json': '\ufeff{ "five": 5, "a-b": [1], "class": null }',
      'list.json': '[6]',
      'old.cjs': "exports.required = require('./data.json');",
      'case.ts': `import data, { five } from './data.json'; import * as all from './data.json';
        import list from './list.json' with { type: 'json' }; import { required } from './old.cjs';
        export const value = [five, all['a-b'], data.class, list, required === data];`,
    },
    value: [5, [1], null, [6], true],
  },
  'types re-exported without `type`': {
    files: {
      'node_modules/lib/package.json': '{ "type": "module", "exports": "./lib.js" }',
      'node_modules/lib/lib.js': 'export const installed = 3;',
      'deep.ts': 'export type Deep = 1; export let count = 0; export const bump = () => ++count;',
      'types.ts': "export * from './deep'; export interface Shape {} export default 2;",
      'barrel.ts': `export { Shape, Deep as Renamed, count, bump, default } from './types';
        export { Options, installed } from 'lib'; export { Task } from 'shoal';`,
      'outer.ts': "import { Shape, count } from './barrel'; export { Shape, count };",
      'case.ts': `import two, { bump, installed } from './barrel'; import { count } from './outer';
        bump(); export const value = [count, two, installed];`,
    },
    value: [1, 2, 3],
  },
  'extensions, folders and package paths': {
    files: {
      'package.json': '{ "imports": { "#own": "./own.js" } }',
      'own.ts': 'export default 1;',
      'both.ts': 'export default 2;',
      'both.js': "module.exports = 'js';",
      'folder/index.tsx': 'export default 3;',
      'modern.mts': 'export default 4;',
      'old.cts': 'const five: number = 5; export = five;',
      'node_modules/lib/sub.js': 'module.exports = 6;',
      'words.txt': 'seven',
      'case.ts': `import a from '#own'; import b from './both'; import c from './folder'; import d from './modern.mjs';
        import e from './old.cts'; import f from 'lib/sub'; import g from './words.txt';
        export const value = [a, b, c, d, e, f, g];`,
    },
    value: [1, 2, 3, 4, 5, 6, 'seven'],
  },
  'JavaScript imports as TypeScript does': {
    entry: 'case.mjs',
    files: {
      'typed.ts': 'export enum Colour { Red = 7 }',
      'data.json': '{ "eight": 8 }',
      'case.mjs': `import { Colour } from './typed'; import { eight } from './data.json';
        export const value = [Colour.Red, eight];`,
    },
    value: [7, 8],
  },
  "the conditions of a package's exports": {
    files: {
      'node_modules/lib/package.json': '{ "exports": { "module": "./a.mjs", "module-sync": "./b.mjs" } }',
      'node_modules/lib/a.mjs': "export const value = 'module';",
      'node_modules/lib/b.mjs': "export const value = 'module-sync';",
      'case.ts': "export { value } from 'lib';",
    },
    value: 'module-sync',
  },
  'compiler options': {
    files: {
      'tsconfig.json': '{ "compilerOptions": { "useDefineForClassFields": false, "jsxFactory": "h" } }',
      'view.tsx': 'const h = (tag: string) => tag; export default <b />;',
      'unused.ts': "throw new Error('an unused import ran');",
      'case.ts': `import view from './view'; import { unused } from './unused';
        class Box { field?: number } export const value = [Object.keys(new Box()), view];`,
    },
    value: [[], 'b'],
  },
  'require and __dirname in TypeScript': {
    files: {
      'old.cjs': 'module.exports = 9;',
      'words.txt': 'ten',
      'case.ts': `import { readFileSync } from 'node:fs'; import { join } from 'node:path';
        export const value = [require('./old.cjs'), readFileSync(join(__dirname, 'words.txt'), 'utf8')];`,
    },
    value: [9, 'ten'],
  },
};

function project(): string {
  const cases = Object.entries(CASES);
  const files = cases.flatMap(([, { files }], index) =>
    Object.entries(files).map(([name, text]) => [`${index}/${name}`, text]),
  );
  const loaders = cases.map(
    ([name, { entry = 'case.ts' }], index) => `[${JSON.stringify(name)}, () => import('./${index}/${entry}')]`,
  );
  const folder = testFolder({
    ...Object.fromEntries(files),
    'node_modules/.keep': '',
    'job.mjs': `import { defineJob, defineTasks } from 'shoal';
      const tasks = defineTasks(import.meta.url, {
        async all() {
          const values = {};
          for (const [name, load] of [${loaders}]) values[name] = await load().then((module) => module.value, String);
          return values;
        },
      });
      export default defineJob(async (driver) => (await driver.spawn(tasks.all, { count: 1 }))[0]);`,
    'main.mjs': `import { runJob } from 'shoal'; import job from './job.mjs';
      console.log(JSON.stringify(await runJob(job, { isolation: 'thread' })));`,
  });
  symlinkSync(ROOT, join(folder, 'node_modules/shoal'));
  return folder;
}

async function submit(path: string) {
  const cluster = await testCluster();
  await cluster.addWorker();
  return shoalAt(cluster.address, 'submit', path, '--wait').outcome;
}

test('a module means the same under run, runJob, --hosts and submit', async () => {
  const cwd = project();
  const launcher = ['--hosts', 'a', '--launcher', join(ROOT, 'test/support/local-launcher.sh')];
  const outcomes = {
    run: await startShoal(['run', 'job.mjs'], { cwd }).outcome,
    runJob: await start(process.execPath, ['main.mjs'], { cwd }).outcome,
    hosts: await startShoal(['run', 'job.mjs', ...launcher], { cwd }).outcome,
    submit: await submit(join(cwd, 'job.mjs')),
  };
  const expected = Object.fromEntries(Object.entries(CASES).map(([name, { value }]) => [name, value]));
  for (const [way, { stdout, stderr }] of Object.entries(outcomes)) {
    expect.soft(JSON.parse(stdout || 'null'), `${way}: ${stderr}`).toEqual(expected);
    expect.soft(stderr).not.toContain('Deprecation');
  }
});

function jobOf(imports: string, value: string): string {
  return `import { defineJob } from 'shoal'; ${imports}\nexport default defineJob(async () => ${value});`;
}

async function resultIn(cwd: string, job: string, env = {}): Promise<unknown> {
  const { stdout, stderr } = await startShoal(['run', job], { cwd, env }).outcome;
  return stdout ? JSON.parse(stdout) : stderr;
}

test('a re-export that is neither a value nor a type is refused under run and submit', async () => {
  const cwd = testFolder({
    'job.ts': jobOf("import { rate } from './barrel';", 'rate'),
    'barrel.ts': "export { rate } from './rates';",
    'rates.ts': 'export const rates = 1; const rate = 2; export { rate as other };',
  });
  const refused = expect.stringMatching(/BAD_JOB.*export named 'rate'/s);
  expect([await resultIn(cwd, 'job.ts'), (await submit(join(cwd, 'job.ts'))).stderr]).toEqual([refused, refused]);
});

test('a JavaScript job needs no copy of Shoal, and may leave out an extension', async () => {
  const cwd = testFolder({ 'job.mjs': jobOf("import one from './one';", 'one'), 'one.js': 'module.exports = 1;' });
  expect(await resultIn(cwd, 'job.mjs')).toBe(1);
});

test('a change to the base of a tsconfig.json takes effect', async () => {
  const base = (useDefineForClassFields: boolean) => JSON.stringify({ compilerOptions: { useDefineForClassFields } });
  const cwd = testFolder({
    'tsconfig.json': '{ "extends": "./base.json" }',
    'base.json': base(true),
    'job.ts': jobOf('class Box { field?: number }', 'Object.keys(new Box())'),
  });
  expect(await resultIn(cwd, 'job.ts')).toEqual(['field']);
  writeFileSync(join(cwd, 'base.json'), base(false));
  expect(await resultIn(cwd, 'job.ts')).toEqual([]);
});

test('a cached file that was cut off or damaged is not used', async () => {
  const cwd = testFolder({ 'job.ts': `${jobOf('let total = 1;', 'total')}\ntotal += 1000;` });
  const env = { TMPDIR: testFolder() };
  const cache = join(env.TMPDIR, `shoal-cache-${process.getuid?.()}`);
  expect(await resultIn(cwd, 'job.ts', env)).toBe(1001);
  for (const damage of [
    (text: string) => text.slice(0, text.indexOf('total +=')),
    (text: string) => text.replace('1e3', '2e3'),
  ]) {
    const entry = join(cache, readdirSync(cache)[0]);
    writeFileSync(entry, damage(readFileSync(entry, 'utf8')));
    expect(await resultIn(cwd, 'job.ts', env)).toBe(1001);
  }
});
