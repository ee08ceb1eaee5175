/** @module-tag long */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { transform } from 'esbuild';
import { describe, expect, test, vi } from 'vitest';
import { TOKEN, testCluster } from './support/cluster.ts';
import { ROOT, start, startShoal } from './support/command.ts';
import { testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';

const IMPORTS = "import { defineJob, defineMapReduce, defineTasks } from 'shoal';";
const TSX = ['--import', import.meta.resolve('tsx')];

function project(files: Record<string, string>): string {
  const folder = testFolder({ ...files, 'node_modules/.keep': '' });
  symlinkSync(ROOT, join(folder, 'node_modules/shoal'));
  return folder;
}

/** Runs a program that has a `driver` and an `attempt`, which gives a promise's value or its error in words. */
async function program(files: Record<string, string>, main: string, flags: string[] = []) {
  const cwd = project({
    ...files,
    'main.mjs': `import { writeFileSync } from 'node:fs'; import { startDriver } from 'shoal';
      globalThis.isDriver = true;
      const driver = await startDriver({ isolation: 'thread' });
      const attempt = (work) => work().catch((error) => error.code + ': ' + error.message);
      console.log(JSON.stringify(await (async () => { ${main} })()));
      await driver.close();`,
  });
  const { stdout, stderr, code } = await start(process.execPath, [...flags, 'main.mjs'], { cwd }).outcome;
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Runs `before`, and then `work` with a driver that is `attached` to a cluster. */
async function onCluster(files: Record<string, string>, before: string, work: string) {
  const { address, addWorker } = await testCluster();
  await addWorker();
  return program(
    files,
    `${before}
    const runtime = (await import('shoal/cluster')).cluster({ master: '${address}', token: '${TOKEN}' });
    return attempt(async () => {
      const attached = await startDriver({ runtime });
      return (async () => ${work})().finally(() => attached.close());
    });`,
  );
}

describe('a definition is never taken for another', () => {
  const refused = expect.stringMatching(/^BAD_JOB/);
  const steps = (map: string, more = '') =>
    `defineMapReduce(import.meta.url, { load() {}, map: ${map}, reduce: 'sum', ${more} })`;
  const FACTORY = 'const make = (k) => defineTasks(import.meta.url, { get: () => k }).get;';
  const ORDER = '(globalThis.isDriver ? [2, 3] : [3, 2])';
  /** Each module sets `a`, which gives 2, and `b`, which gives 3. */
  const CASES: Record<string, [source: string, results: unknown]> = {
    'a factory of tasks': [`${FACTORY}\na = make(2);\nb = make(3);`, [2, 3]],
    'a factory in a loop': [`${FACTORY}\n[a, b] = [2, 3].map(make);`, refused],
    'a factory that only the driver calls again': [
      `${FACTORY}\na = make(2);\nif (globalThis.isDriver) b = make(3);`,
      [2, refused],
    ],
    'a task in each branch': [
      `${FACTORY}\na = make(2);\nif (globalThis.isDriver) b = make(3);\nelse make(4);`,
      [2, refused],
    ],
    'steps that only an evaluator defines': [
      `if (!globalThis.isDriver) ${steps('() => 1')};\na = ${steps('() => 2')};\nb = ${steps('() => 3')};`,
      [2, 3],
    ],
    'steps in another order': [
      `const two = () => (a = ${steps('() => 2')});\nconst three = () => (b = ${steps('() => 3')});
      for (const make of globalThis.isDriver ? [two, three] : [three, two]) make();`,
      [2, 3],
    ],
    'steps in a loop': [
      `const all = {};\nfor (const k of ${ORDER}) all[k] = ${steps('() => k')};\n[a, b] = [all[2], all[3]];`,
      refused,
    ],
    'named steps in a loop': [
      `const all = {};\nfor (const k of ${ORDER}) all[k] = ${steps('() => k', "name: 'k' + k")};\n[a, b] = [all[2], all[3]];`,
      [2, 3],
    ],
  };

  test.each([
    ['node', 'mjs', []],
    ['tsx', 'mts', TSX],
  ])('in a program run by %s', async (_, extension, flags) => {
    const cases = Object.entries(CASES);
    const files = cases.map(([, [source]], index) => [
      `${index}.${extension}`,
      `${IMPORTS}\nexport let a, b;\n${source}`,
    ]);
    const results = await program(
      Object.fromEntries(files),
      `const [evaluator] = await driver.allocate({ count: 1 });
      const run = (definition) => attempt(async () => {
        if (!definition.task) return evaluator.submit(definition, { id: 'task' }).result;
        const data = await driver.load(definition, [{ spec: 0 }]);
        return data.run().finally(() => data.close());
      });
      const results = {};
      for (const [index, name] of ${JSON.stringify(cases.map(([name]) => name))}.entries()) {
        results[name] = await attempt(async () => {
          const { a, b } = await import('./' + index + '.${extension}');
          return [await run(a), await run(b)];
        });
      }
      return results;`,
      flags,
    );
    expect(results).toEqual(Object.fromEntries(cases.map(([name, [, expected]]) => [name, expected])));
  });

  test('and is found although tsx rewrites its function', async () => {
    const tasks = `${IMPORTS}\nexport const { get } = defineTasks(import.meta.url, { get: async () => (await import('node:path')).sep });`;
    const main = "return driver.spawn((await import('./tasks.mjs')).get, { count: 1 });";
    expect(await program({ 'tasks.mjs': tasks }, main, TSX)).toEqual(['/']);
  });

  test('when it was built with a source map, and runs on a cluster', async () => {
    const source = `${IMPORTS}\n\n\n\nexport const a = ${steps('() => 2')};\nexport const b = ${steps('() => 3')};`;
    const { code, map } = await transform(source, { loader: 'ts', sourcemap: 'external', sourcefile: 'steps.ts' });
    const results = await onCluster(
      { 'steps.mjs': `${code}//# sourceMappingURL=steps.mjs.map`, 'steps.mjs.map': map },
      "const { b } = await import('./steps.mjs');",
      '(await attached.load(b, [{ spec: 0 }])).run()',
    );
    expect(results).toBe(3);
  });

  test.each(['process', 'inline'])('under shoal run, with %s isolation', async (isolation) => {
    const job = `${IMPORTS} ${FACTORY} const a = make(2), b = make(3);
      export default defineJob(async (driver) => [await driver.spawn(a, { count: 1 }), await driver.spawn(b, { count: 1 })]);`;
    const cwd = project({ 'job.ts': job });
    const { stdout, stderr } = await startShoal(['run', 'job.ts', '--isolation', isolation], { cwd }).outcome;
    expect(stdout, stderr).toBe('[[2],[3]]\n');
  });

  test.each(['thread', 'inline'] as const)(
    'when a test runner loads its module twice, with %s isolation',
    async (isolation) => {
      const driver = await testDriver({ isolation });
      const first = await import('./jobs/loaded-twice.ts');
      vi.resetModules();
      const second = await import('./jobs/loaded-twice.ts');
      expect(second.tasks).not.toBe(first.tasks);
      for (const { tasks, tripling } of [first, second]) {
        expect(await driver.spawn(tasks.one, { count: 1 })).toEqual([1]);
        expect(await (await driver.load(tripling, [{ spec: 5 }])).run()).toBe(15);
      }
    },
  );
});

describe('a job never mixes two versions of its code', () => {
  const changed = (file: string) => expect.stringMatching(new RegExp(`^(BAD_JOB|TASK_FAILED).*${file}.* has changed`));

  test('whichever file is edited', async () => {
    /** The file, its text with the number 1 in it, how the task's module imports it, and the task's value. */
    const cases = [
      ['a.mjs', 'export default 1;', "import n from './a.mjs';", 'n'],
      ['b.cjs', 'module.exports = 1;', "import n from './between.cjs';", 'n'],
      ['c.json', '1', "import n from './c.json' with { type: 'json' };", 'n'],
      ['d.ts', 'export default 1 as number;', '', "import('./d.ts').then((module) => module.default)"],
      ['node_modules/e/package.json', '{ "version": "1" }', "import n from 'e';", 'n'],
    ];
    const files = cases.flatMap(([file, text, imports, value], index) => [
      [file, text],
      [
        `${index}.mjs`,
        `${IMPORTS} ${imports} export const { get } = defineTasks(import.meta.url, { get: () => ${value} });`,
      ],
    ]);
    const results = await program(
      {
        ...Object.fromEntries(files),
        'between.cjs': "module.exports = require('./b.cjs');",
        'node_modules/e/index.js': 'module.exports = 1;',
      },
      `const [early, late] = await driver.allocate({ count: 2 });
      const results = [];
      for (const [index, [file, text]] of ${JSON.stringify(cases)}.entries()) {
        const { get } = await import('./' + index + '.mjs');
        const on = (evaluator) => attempt(() => evaluator.submit(get, { id: 'get' }).result);
        const before = await on(early);
        writeFileSync(file, text.replace('1', '100'));
        results.push([before, await on(early), await on(late)]);
      }
      return results;`,
    );
    expect(results).toEqual(cases.map(([file]) => [1, 1, changed(file)]));
  });

  test('when a running task imports or requires a file late', async () => {
    const tasks = `${IMPORTS} import { writeFileSync } from 'node:fs'; import { createRequire } from 'node:module';
      const require = createRequire(import.meta.url);
      export const tasks = defineTasks(import.meta.url, {
        imports: () => (writeFileSync('a.mjs', 'export default 100;'), import('./a.mjs').then((module) => module.default)),
        requires: () => (writeFileSync('b.cjs', 'module.exports = 100;'), require('./b.cjs')),
      });`;
    const results = await program(
      { 'tasks.mjs': tasks, 'a.mjs': 'export default 1;', 'b.cjs': 'module.exports = 1;' },
      `const { tasks } = await import('./tasks.mjs');
      const [evaluator] = await driver.allocate({ count: 1 });
      const run = (task) => attempt(() => evaluator.submit(task, { id: 'task' }).result);
      return [await run(tasks.imports), await run(tasks.requires)];`,
    );
    expect(results).toEqual([changed('a.mjs'), changed('b.cjs')]);
  });

  test('when the driver loaded a file by a computed name', async () => {
    const module = (load: string) =>
      `${IMPORTS} import { createRequire } from 'node:module'; const name = 'n', { n } = ${load};
      export const { get } = defineTasks(import.meta.url, { get: () => n });`;
    const cwd = project({
      'a.mjs': module("createRequire(import.meta.url)('./' + name + '.cjs')"),
      'b.mjs': module("await import('./' + name + '.mjs')"),
      'n.cjs': 'exports.n = 1;',
      'n.mjs': 'export const n = 1;',
      'job.mjs': `${IMPORTS} import { readFileSync, writeFileSync } from 'node:fs'; import * as a from './a.mjs'; import * as b from './b.mjs';
        export default defineJob(async (driver) => {
          const runBoth = () => Promise.all([a, b].map(({ get }) => driver.spawn(get, { count: 1 }).catch((error) => error.code + error.message)));
          const before = await runBoth();
          for (const file of ['n.cjs', 'n.mjs']) writeFileSync(file, readFileSync(file, 'utf8').replace('1', '100'));
          return [...before, ...(await runBoth())];
        });`,
    });
    const { stdout, stderr } = await startShoal(['run', 'job.mjs', '--isolation', 'thread'], { cwd }).outcome;
    expect(JSON.parse(stdout || 'null'), stderr).toEqual([[1], [1], changed('n.cjs'), changed('n.mjs')]);
  });

  test("when a data set's evaluator is replaced", async () => {
    const source = (n: number) =>
      `${IMPORTS} export const steps = defineMapReduce(import.meta.url, { load() {}, map: () => ${n}, reduce: 'sum' });`;
    const results = await program(
      { 'steps.mjs': source(1) },
      `const { steps } = await import('./steps.mjs');
      const data = await driver.load(steps, [{ spec: 0 }, { spec: 1 }], { count: 2 });
      const before = await data.run();
      writeFileSync('steps.mjs', ${JSON.stringify(source(100))});
      const lost = new Promise((resolve) => driver.on('evaluatorAllocated', resolve));
      data.evaluators[1].kill();
      await lost;
      return [before, await attempt(() => data.run())];`,
    );
    expect(results).toEqual([2, changed('steps.mjs')]);
  });

  test('when it is bundled for a cluster', async () => {
    const source = (n: number) =>
      `${IMPORTS} export const { get } = defineTasks(import.meta.url, { get: () => ${n} });`;
    const result = await onCluster(
      { 'tasks.mjs': source(1) },
      `const { get } = await import('./tasks.mjs'); writeFileSync('tasks.mjs', ${JSON.stringify(source(100))});`,
      'attached.spawn(get, { count: 1 })',
    );
    expect(result).toEqual(changed('tasks.mjs'));
  });

  test('when its driver is restarted', async () => {
    const job = `${IMPORTS} import { writeFileSync } from 'node:fs'; import { n } from './n.ts';
      export default defineJob(async () => {
        if (n === 100) return n;
        writeFileSync('n.ts', 'export const n = 100;');
        process.kill(process.pid, 'SIGKILL');
      });`;
    const cwd = project({ 'job.ts': job, 'n.ts': 'export const n = 1;' });
    const outcome = await startShoal(['run', 'job.ts', '--restarts', '1'], { cwd }).outcome;
    expect(outcome).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/BAD_JOB.*n\.ts.* has changed/),
    });
  });
});
