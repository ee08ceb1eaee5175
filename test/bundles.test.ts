import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bundleJob } from '../packages/bundle/src/bundle-job.ts';
import { BundleStore, bundleEnvironment } from '../packages/bundle/src/bundle-store.ts';
import { ROOT, start, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';

const NATIVE = {
  'node_modules/fast/package.json': '{}',
  'node_modules/fast/index.js': "module.exports = require('./fast.node');",
  'node_modules/fast/fast.node': 'machine code',
  'node_modules/bindings/index.js': '',
};

const JOB = {
  'job.ts': `#!/usr/bin/env shoal
    import { defineJob, defineTasks } from 'shoal';
    import { tasks as other } from './lib/tasks';
    globalThis.jobFileRan = true;
    const tasks = defineTasks(import.meta.url, { name: () => 'job' });
    export default defineJob(async (driver) => {
      const { tasks: late } = await import('./late.mjs');
      const [evaluator] = await driver.allocate({ count: 1 });
      const results = [];
      for (const task of [other.name, late.name, tasks.name]) results.push(await evaluator.submit(task, { id: 't' + results.length }).result);
      return { results, stack: await evaluator.submit(other.stack, { id: 's' }).result };
    });`,
  'lib/tasks.ts': `import { readFileSync } from 'node:fs';
    import { defineTasks, ShoalError } from 'shoal';
    import { decode, encode } from 'shoal/codec';
    import old from 'old';
    import installed from 'installed';
    class Point { static origin = () => new Point(); }
    const words = new URL('../wörds 1.txt', import.meta.url);
    export const tasks = defineTasks(import.meta.url, {
      name: () => [decode(encode('lib')), readFileSync(words, 'utf8'), old, installed, Point.name, 'jobFileRan' in globalThis],
      stack: (): string => new ShoalError('BAD_JOB', 'here').stack,
    });`,
  'late.mjs': `import { defineTasks } from 'shoal';
    const name = await Promise.resolve('late');
    export const tasks = defineTasks(import.meta.url, { name: () => name });`,
  'wörds 1.txt': 'words',
  'node_modules/old/package.json': '{ "peerDependenciesMeta": { "fast": { "optional": true } } }',
  'node_modules/old/index.js': `const path = require('path'); // import.meta
    try { module.exports = require('fast'); } catch {
      module.exports = require('fs').readFileSync(path.join(__dirname, 'table.txt'), 'utf8');
    }`,
  'node_modules/old/table.txt': 'table',
  ...NATIVE,
};

test.each(['process', 'thread'])('a job runs without its sources, on a %s with another cache', async (isolation) => {
  const source = testFolder(JOB);
  const { id, bytes, warnings } = await bundleJob(join(source, 'job.ts'), { external: ['installed'] });
  expect(warnings).toEqual([]);
  expect((await bundleJob(join(source, 'job.ts'), { external: ['installed'] })).id).toBe(id);
  rmSync(source, { recursive: true });
  const unpack = async () => (await BundleStore.open(testFolder())).unpack(id, async () => bytes);
  const [driverFolder, evaluatorFolder] = [await unpack(), await unpack()];

  const host = testFolder({ 'installed/index.js': "module.exports = 'installed';" });
  const driver = `
    import { rmSync } from 'node:fs';
    import * as shoal from ${JSON.stringify(join(ROOT, 'dist/index.js'))};
    const folder = process.argv[2];
    const main = await import(folder + '/main.mjs');
    Object.assign(main.shoal, { index: shoal, codec: await import(${JSON.stringify(join(ROOT, 'dist/codec.js'))}) });
    const { default: job } = await main.modules[main.job]();
    rmSync(folder, { recursive: true });
    console.log(JSON.stringify(await shoal.runJob(job, { isolation: '${isolation}' })));`;
  const { stdout, stderr, code } = await start(process.execPath, ['driver.mjs', driverFolder], {
    cwd: testFolder({ 'driver.mjs': driver }),
    env: { ...bundleEnvironment(evaluatorFolder), NODE_PATH: host },
  }).outcome;

  expect(code, stderr).toBe(0);
  const { results, stack } = JSON.parse(stdout);
  expect(results).toEqual([['lib', 'words', 'table', 'installed', 'Point', false], 'late', 'job']);
  expect(stack).toContain(`${source}/lib/tasks.ts:10:`);
});

test("a driver with the bundle's environment takes the job from the bundle", async () => {
  const job = "import { defineJob } from 'shoal'; export default defineJob(async () => 'bundled');";
  const path = join(testFolder({ 'job.ts': job }), 'job.ts');
  const { id, bytes } = await bundleJob(path);
  writeFileSync(path, 'changed since');
  const folder = await (await BundleStore.open(testFolder())).unpack(id, async () => bytes);
  const { stdout, stderr } = await startShoal(['run', path], { env: bundleEnvironment(folder) }).outcome;
  expect(stdout, stderr).toBe('"bundled"\n');
});

test.each([
  ["require('bindings')('mine');", /job\.ts searches for a native addon/],
  ['\nawait import(process.argv[2]);', /job\.ts:2 imports a module by a computed name/],
  ['console.log(new URL(process.argv[2], import.meta.url));', /job\.ts looks beside itself/],
  ["console.log(new URL('./absent.csv', import.meta.url));", /job\.ts looks beside itself/],
  ['console.log(import.meta.dirname);', /job\.ts looks beside itself/],
  ["createRequire(import.meta.url)('fast');", /job\.ts looks beside itself/],
  ["import 'absent';", /job\.ts:1: Could not resolve "absent"/],
  ['import.meta.url;\nconst = 1;', /job\.ts:2: Expected identifier/],
])('refuses %j', async (source, message) => {
  const bundling = bundleJob(join(testFolder({ 'job.ts': source, ...NATIVE }), 'job.ts'));
  await expect(bundling).rejects.toMatchObject({ code: 'BAD_JOB', message: expect.stringMatching(message) });
});

test('refuses a folder that the code names and --include leaves out', async () => {
  const job = "console.log(new URL('./data/', import.meta.url), new URL('./overrides', import.meta.url));";
  const source = testFolder({ 'job.ts': job, 'data/a.csv': '1', 'overrides/a.csv': '2' });
  const bundling = bundleJob(join(source, 'job.ts'), { include: [join(source, 'data/a.csv')] });
  await expect(bundling).rejects.toThrow(/:\n.*job\.ts names .*\/overrides, which the bundle would not have.*$/);
});

test('brings listed folders along, and warns of a dependency that computes its imports', async () => {
  const source = testFolder({
    'job.ts': "import 'plugins'; console.log(import.meta.dirname);",
    'data/deep/a.csv': '1,2',
    'node_modules/plugins/index.js': 'exports.load = (name) => require(name);',
  });
  const { id, bytes, warnings } = await bundleJob(join(source, 'job.ts'), { include: [join(source, 'data')] });
  expect(warnings).toEqual([
    expect.stringMatching(/^plugins imports a module by a computed name.*--include .*node_modules\/plugins$/),
  ]);
  const folder = await (await BundleStore.open(testFolder())).unpack(id, async () => bytes);
  expect(readFileSync(join(folder, 'bundled', source, 'data/deep/a.csv'), 'utf8')).toBe('1,2');
});
