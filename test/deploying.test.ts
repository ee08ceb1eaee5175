/** @module-tag long */
// Builds and starts the server of docs/guides/deploying.md in each way that its table lists, and in those it warns of.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { steps, tasks } from './jobs/cannot-start.ts';
import { ROOT, start } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { filesOf } from './support/samples.ts';

const page = readFileSync(join(ROOT, 'docs/guides/deploying.md'), 'utf8');
const files = filesOf(page);
const rows = [...page.matchAll(/^\| (\w+) \| `(module|commonjs)` \| (?:`(.*)` )?\| `node (.*)` \|$/gm)].map(
  ([, tool, type, build = '', run]) => ({ tool, type, build, run }),
);
const env = { PATH: `${join(ROOT, 'node_modules/.bin')}:${process.env.PATH}`, PORT: '0', FORCE_COLOR: '0' };

async function built(type: string, build: string, changes: Record<string, string> = {}) {
  const source = files['src/tasks.ts'].replace('import.meta.url', type === 'module' ? '$&' : '__filename');
  const cwd = testFolder({ ...files, 'package.json': JSON.stringify({ type }), 'src/tasks.ts': source, ...changes });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/shoal'));
  for (const name of ['@types', 'tsx']) symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name));
  expect(await start('sh', ['-c', build], { cwd, env }).outcome).toMatchObject({ code: 0, stdout: '' });
  return (run = 'dist/server.js') => start(process.execPath, run.split(' '), { cwd, env });
}

test('the table has every tool for both formats', () => {
  expect(rows).toHaveLength(6);
});

test.each([
  ...rows,
  {
    tool: 'esbuild with every extra',
    type: 'module',
    build: `${rows[0].build} --packages=external --minify --sourcemap`,
    run: '--enable-source-maps dist/server.js',
  },
])('$tool, $type: the server answers, and stops', async ({ type, build, run }) => {
  const server = (await built(type, build))(run);
  const [, port] = await server.says(/port: (\d+)/);
  expect(await (await fetch(`http://127.0.0.1:${port}`, { headers: { connection: 'close' } })).text()).toBe('[4,9]');
  server.child.kill('SIGTERM');
  expect(await server.outcome).toMatchObject({ code: 0, stderr: expect.stringMatching(/^listening: .*\n$/) });
});

test('under tsx, which compiles a second copy of Shoal for CommonJS, groups and errors work', async () => {
  const tasks = `
    import { allReduce, defineTasks } from 'shoal';
    export const operators = { total: allReduce('sum') };
    export const tasks = defineTasks(__filename, { add: async (task) => (await task.group(operators)).ops.total(1) });`;
  const main = `
    import { ShoalError, startDriver } from 'shoal';
    import { operators, tasks } from './add.js';
    startDriver().then(async (driver) => {
      console.log(await driver.spawn(tasks.add, { count: 2, operators }));
      await driver.close();
      await driver.allocate({ count: 1 }).catch((error) => console.log(error instanceof ShoalError));
    });`;
  const run = await built('commonjs', '', { 'add.ts': tasks, 'main.ts': main });
  expect(await run('--import tsx main.ts').outcome).toMatchObject({ stdout: '[ 2, 2 ]\ntrue\n' });
});

test.each([
  ['module', '--format=esm'],
  ['commonjs', ''],
])('a %s bundle that holds Shoal is told so', async (type, flags) => {
  const run = await built(
    type,
    `esbuild src/server.ts --bundle --platform=node ${flags} --tsconfig-raw={} --outdir=dist`,
  );
  const { code, stderr } = await run().outcome;
  expect(code).toBe(1);
  expect(stderr).toMatch(/ShoalError: Shoal has been bundled into this program.*--external:shoal.*deploying\.md/);
});

test.each([
  ['exits when its driver is refused', 'main().catch(() => process.exit(1))', 'NESTED_JOB'],
  ['starts its driver after the import', 'setTimeout(main, 0)', 'NESTED_JOB'],
  [
    'listens first',
    `const server = createServer().listen(Number(process.env.PORT), '127.0.0.1', () => {
      process.env.PORT = server.address().port;
      main().finally(() => server.close());
    })`,
    'BAD_JOB',
  ],
])('a script that holds its own tasks and %s fails at the first try', async (_, begin, code) => {
  const script = `
    import { createServer } from 'node:http';
    import { defineMapReduce, startDriver } from 'shoal';
    console.error('top level');
    const steps = defineMapReduce(import.meta.url, { load: () => new Promise(() => {}), map: () => 1, reduce: 'sum' });
    async function main() {
      const driver = await startDriver();
      await driver.load(steps, [{ spec: 1 }], { count: 1 }).catch((error) => console.log(error.code, error.message));
      await driver.close();
    }
    ${begin};`;
  const { stdout, stderr } = await (await built('module', '', { 'one.js': script }))('one.js').outcome;
  expect(stdout, stderr).toMatch(new RegExp(`^${code} .*module of their own.*deploying\\.md`));
  expect(stderr.match(/top level/g)).toHaveLength(2);
});

const THROWS = 'data:text/javascript,throw new Error("no " + "licence")';
const THROWS_IN_THREADS = `data:text/javascript,import { isMainThread } from "node:worker_threads"; if (!isMainThread) await import(${JSON.stringify(THROWS)})`;

test.each([
  ['process', { execArgv: ['--no-such-flag'] }, /cannot start: .*bad option: --no-such-flag/s],
  ['process', { env: { AT_TOP_LEVEL: 'exit' } }, /cannot import .*cannot-start\.ts: it called process\.exit\(3\)/],
  ['thread', { env: { AT_TOP_LEVEL: 'throw later' } }, /cannot import .*cannot-start\.ts: no database/],
  ['thread', { execArgv: ['--import', THROWS] }, /cannot start: .*no licence/s],
  ['thread', { execArgv: ['--import', THROWS_IN_THREADS] }, /cannot start: .*no licence/s],
] as const)(
  'a %s that cannot start is not retried, and its error is the caller’s (%#)',
  async (isolation, options, own) => {
    const driver = await testDriver({ isolation, ...options });
    const { code, message } = await failureOf(driver.load(steps, [{ spec: 1 }], { count: 1 }));
    expect({ code, message }).toEqual({ code: 'BAD_JOB', message: expect.stringMatching(own) });
    expect(`${message} ${driver.log}`).not.toContain('evaluator-2');
  },
);

test('an evaluator that is killed as it starts is a loss', async () => {
  const driver = await testDriver({
    execArgv: ['--import', 'data:text/javascript,process.kill(process.pid, "SIGKILL")'],
  });
  expect(await failureOf(driver.spawn(tasks.nothing, { count: 1 }))).toMatchObject({ code: 'EVALUATOR_FAILED' });
});
