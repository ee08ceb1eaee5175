/** @module-tag long */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ROOT, shoal, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';
import { expectGone, isAlive } from './support/processes.ts';

const HELLOS = '["Hello","Hello","Hello","Hello"]\n';
const STAGING = JSON.stringify(join(ROOT, 'test/jobs/staging.ts'));

function jobWith(body: string): string {
  return `import { defineJob } from 'shoal';
    import { tasks } from ${STAGING};
    export default defineJob(async (driver) => { ${body} });`;
}

function runIn(files: Record<string, string>, ...args: string[]) {
  return startShoal(['run', '--quiet', ...args], { cwd: testFolder(files) });
}

test('the example prints its result and nothing else, from a folder with spaces and no type: module', async () => {
  const files = { 'two groups.ts': readFileSync(join(ROOT, 'examples/two-groups.ts'), 'utf8'), 'package.json': '{}' };
  expect(await runIn(files, 'two groups.ts').outcome).toEqual({ code: 0, stdout: HELLOS, stderr: '' });
});

test('TypeScript runs as people write it, and an edit takes effect', async () => {
  const files = {
    'tsconfig.json': '{ "compilerOptions": { "paths": { "@lib/*": ["./lib/*"] } } } // with a comment',
    'lib/colour.ts': 'export enum Colour { Red = 7 }',
    'lib/index.ts': 'export const fromIndex: number = 1;',
    'plain.ts': '\ufeffexport class Box { constructor(public value: number) {} }\r\n',
    'as-js.ts': 'export const asJs = await Promise.resolve(3);',
    'old.cjs': 'exports.old = 4;',
    'data.json': '{ "five": 5 }',
    'job.ts': `import { defineJob, defineTasks, type Task } from 'shoal';
      import { Colour } from '@lib/colour';
      import { fromIndex } from './lib';
      import { Box } from './plain';
      import { asJs } from './as-js.js';
      import { old } from './old.cjs';
      import data from './data.json';
      const tasks = defineTasks(import.meta.url, { all: (_: Task) => [Colour.Red, fromIndex, new Box(2).value, asJs, old, data.five] });
      export default defineJob((driver) => driver.spawn(tasks.all, { count: 1 }));`,
  };
  const cwd = testFolder(files);
  expect(await startShoal(['run', 'job.ts', '--quiet'], { cwd }).outcome).toMatchObject({
    stderr: '',
    stdout: '[[7,1,2,3,4,5]]\n',
  });
  writeFileSync(join(cwd, 'lib/colour.ts'), 'export enum Colour { Red = 8 }');
  expect((await startShoal(['run', 'job.ts'], { cwd }).outcome).stdout).toBe('[[8,1,2,3,4,5]]\n');
});

test('a JavaScript job gets its arguments, and all that is printed goes to stderr', async () => {
  const job = `import { defineJob, defineTasks } from ${JSON.stringify(join(ROOT, 'dist/index.js'))};
    const tasks = defineTasks(import.meta.url, { talk: () => console.log('from a task') });
    export default defineJob(async (driver) => {
      console.log('from the driver');
      await driver.spawn(tasks.talk, { count: 1 });
      setInterval(() => {}, 1000);
      return [driver.args, new Map([['a', 1n]]), new Set([Infinity]), new Int8Array([1]), Buffer.from([2])];
    });`;
  expect(await runIn({ 'job.mjs': job }, 'job.mjs', '--', '--flag', 'two words').outcome).toEqual({
    code: 0,
    stdout: '[["--flag","two words"],{"a":"1"},["Infinity"],[1],[2]]\n',
    stderr: 'from the driver\n[talk-0] from a task\n',
  });
});

test('--quiet also silences the progress of a driver that can be restarted', async () => {
  const job = `import { setTimeout as sleep } from 'node:timers/promises';
    import { defineJob, defineMapReduce } from 'shoal';
    const steps = defineMapReduce(import.meta.url, { load: () => sleep(1000), map: () => (console.log('mapped'), 1), reduce: 'sum' });
    export default defineJob(async (driver) => (await driver.load(steps, [{ spec: 0 }])).run(0), { restarts: 1 });`;
  expect(await runIn({ 'job.ts': job }, 'job.ts').outcome).toEqual({
    code: 0,
    stdout: '1\n',
    stderr: expect.stringMatching(/^\[.*\] mapped\n$/),
  });
});

test.each([
  ['a missing file', {}, 2, /BAD_JOB.*no job file at .*job\.ts/],
  ['a syntax error', { 'job.ts': 'const a = ;' }, 1, /BAD_JOB[\s\S]*job\.ts:1:10.*\n$/],
  ['a missing import', { 'job.ts': "import './absent';" }, 1, /BAD_JOB.*absent/],
  ['a throw at the top', { 'job.ts': "\n\nthrow new Error('early');" }, 1, /BAD_JOB.*early\n.*job\.ts:3/],
  ['no default export', { 'job.ts': 'export const job = 1;' }, 1, /BAD_JOB.*exports no job/],
  [
    'a misspelt option',
    { 'job.ts': "import { defineJob } from 'shoal'; export default defineJob(async () => 1, { restart: 1 });" },
    1,
    /one of .*restarts.*got 'restart'/,
  ],
  [
    'a closure as a task',
    { 'job.ts': jobWith('await driver.spawn(() => 1, { count: 1 });') },
    1,
    /one that defineTasks returned/,
  ],
  ['a throw in main', { 'job.ts': jobWith("throw new TypeError('in main');") }, 1, /TypeError: in main\n.*job\.ts:3/],
  [
    'a job that starts itself',
    {
      'job.ts': `import { defineJob, defineTasks, runJob } from 'shoal';
        const tasks = defineTasks(import.meta.url, { nothing() {} });
        await runJob(defineJob((driver) => driver.spawn(tasks.nothing, { count: 1 })));`,
    },
    1,
    /NESTED_JOB/,
  ],
])('%s is an error that names the cause', async (_, files, code, message) => {
  expect(await runIn(files, 'job.ts').outcome).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
});

test.each([
  [['run']],
  [['walk']],
  [['run', 'examples/two-groups.ts', '--isolation', 'fibre']],
  [['run', 'examples/two-groups.ts', '--launcher', 'ssh']],
  [['run', 'examples/two-groups.ts', '--hosts=-oProxyCommand=x']],
])('%j is bad usage', async (args) => {
  expect(await shoal(...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/error/i) });
});

test('a job file in place of a command is pointed to `shoal run`', async () => {
  expect(await shoal('job.ts')).toMatchObject({ code: 2, stderr: expect.stringContaining('shoal run job.ts') });
});

describe.each(['process', 'thread'])('under %s, with a task that spins and has a child', (isolation) => {
  test.each([
    ['SIGINT', 130],
    ['SIGKILL', null],
  ] as const)('%s of the driver leaves nothing after 5 s', async (signal, code) => {
    const job = jobWith('await driver.spawn(tasks.spinningWithChild, { count: 1 });');
    const { child, outcome, says } = runIn({ 'job.ts': job }, 'job.ts', '--isolation', isolation, '--grace', '0.2');
    const [, ...pids] = await says(/pids (\d+) (\d+)/);
    child.kill(signal);
    await expectGone([...pids.map(Number), child.pid as number]);
    expect((await outcome).code).toBe(code);
  });
});

test('SIGKILL of the driver also ends an evaluator that is stopped, and so cannot notice', async () => {
  const job = jobWith('await driver.spawn(tasks.spinningWithChild, { count: 1 });');
  const { child, says } = runIn({ 'job.ts': job }, 'job.ts');
  const pids = (await says(/pids (\d+) (\d+)/)).slice(1).map(Number);
  onTestFinished(() => void (isAlive(pids[0]) && process.kill(-pids[0], 'SIGKILL')));
  process.kill(pids[0], 'SIGSTOP');
  child.kill('SIGKILL');
  await expectGone(pids);
});
