/** @module-tag long */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SHOAL, shoal, start, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';
import { runWatched, WATCHED } from './support/watching.ts';

const ESCAPE = '\x1b';
const NAME = `red${ESCAPE}[31m\x07\x9b`;
const SPELLED = 'red\\x1b[31m\\x07\\x9b';

/** A job that outlasts its first second, in which no progress is shown. */
const failingLate = (name: string) => ({
  groups: [{ name, size: 2, slow: 0, delayMs: 2000 }],
  rounds: 1,
  fail: true,
  say: NAME,
});

/** Runs shoal under util-linux's script, which gives it a terminal. What the terminal gets is the stderr here. */
function onTerminal(words: string, { cwd, env }: { cwd?: string; env?: NodeJS.ProcessEnv }) {
  const options = { cwd, env: { ...env, TERM: 'xterm-256color', NODE: process.execPath, SHOAL } };
  return start('sh', ['-c', 'exec script -qec "$0" /dev/null >&2', `exec "$NODE" "$SHOAL" ${words}`], options);
}

test('without a terminal, a few plain lines show the groups filling', async () => {
  const { stdout, stderr } = await shoal('run', 'examples/two-groups.ts', '--isolation', 'inline');
  expect(stdout).toBe('["Hello","Hello","Hello","Hello"]\n');
  expect(stderr).toMatch(/^(shoal: [ -~]+\n){0,12}$/);
  const { says } = runWatched({ groups: [{ name: 'Group1', size: 4, submit: 2 }] });
  await says(/^shoal: [\d.]+ s: 2 evaluators, 2 tasks running; Group1 2\/4 filling$/m);
});

test('tasks that the driver closes, as it does those of a data set, are not reported as failures', async () => {
  const cwd = testFolder({
    'job.ts': `import { once } from 'node:events';
      import { defineJob, defineMapReduce } from 'shoal';
      const steps = defineMapReduce(import.meta.url, { load: (n) => n, map: (n) => n, reduce: 'sum' });
      export default defineJob(async (driver) => {
        const data = await driver.load(steps, [{ spec: 1 }, { spec: 2 }]);
        await once(process.stdin, 'data');
        await data.close();
      });`,
  });
  const { child, outcome, says } = startShoal(['run', 'job.ts', '--isolation', 'thread'], { cwd });
  await says(/data-set.* running/);
  child.stdin?.end('close');
  const { code, stderr } = await outcome;
  expect(code, stderr).toBe(0);
  expect(stderr).not.toMatch(/failed|broken/);
});

test('control characters in names, output and errors are spelled out', async () => {
  const { code, stderr } = await runWatched(failingLate(NAME), ['--isolation', 'thread']).outcome;
  expect(code).toBe(1);
  expect(stderr).toContain(`${SPELLED} 2/2`);
  expect(stderr).toContain(`[${SPELLED}-0] ${SPELLED}\n`);
  expect(stderr).toContain(`${SPELLED}-1 failed: as planned`);
  expect(stderr).not.toMatch(/[^\P{Cc}\n]/u);
});

test('JSON logs have the task, the status and the error code as fields, also with a driver apart', async () => {
  const flags = ['--log-format', 'json', '--isolation', 'thread', '--restarts', '1'];
  const { stderr } = await runWatched(failingLate('g'), flags).outcome;
  const entries = stderr
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(entries).toContainEqual({ time, level: 'info', source: 'task', task: 'g-0', message: NAME });
  expect(entries).toContainEqual(expect.objectContaining({ level: 'error', code: 'TASK_FAILED' }));
  expect(entries.flatMap(({ status }) => status?.groups ?? [])).toContainEqual(
    expect.objectContaining({ name: 'g', size: 2 }),
  );
  expect(stderr).not.toMatch(/[^\P{Cc}\n]/u);
});

test.runIf(process.platform === 'linux').each([
  ['', true],
  ['1', false],
])('on a terminal with NO_COLOR=%j, the view is live, and Ctrl-C leaves none of it', async (NO_COLOR, coloured) => {
  const PLAN = JSON.stringify({ groups: [{ name: 'Group1', size: 4, submit: 2 }] });
  const words = `run ${WATCHED} --isolation inline -- "$PLAN"`;
  const { child, outcome, says } = onTerminal(words, { env: { NO_COLOR, PLAN } });
  await says(/Group1 2\/4 .*filling/);
  child.stdin?.write('\x03');
  const { code, stderr: screen } = await outcome;
  expect(code).toBe(130);
  expect(screen.includes(`${ESCAPE}[33m`)).toBe(coloured);
  const left = screen.split(`${ESCAPE}[J`).at(-1);
  expect(left).toContain('Interrupted');
  expect(left).not.toContain('Group1');
});

test.runIf(process.platform === 'linux')("the live view gives way to a prompt of the driver's", async () => {
  const cwd = testFolder({
    'job.ts': `import { defineJob } from 'shoal';
      import { createInterface } from 'node:readline/promises';
      export default defineJob(() => createInterface(process.stdin, process.stdout).question('Name? '));`,
  });
  const { child, outcome, says } = onTerminal('run job.ts', { cwd });
  await says(/Name\? /);
  child.stdin?.write('Ada\r');
  expect(await outcome).toMatchObject({ code: 0, stderr: expect.stringContaining('"Ada"') });
});

test.each([[[]], [['--restarts', '1']]])("the cause of a task's error is shown, with %j", async (flags) => {
  const cwd = testFolder({
    'job.ts': `import { defineJob, defineTasks } from 'shoal';
      const tasks = defineTasks(import.meta.url, {
        load() { throw new Error('cannot load', { cause: new RangeError('no row 7') }); },
      });
      export default defineJob((driver) => driver.spawn(tasks.load, { count: 1 }));`,
  });
  const { stderr } = await startShoal(['run', 'job.ts', ...flags], { cwd }).outcome;
  expect(stderr).toMatch(/load-0 failed: cannot load\n( +at .*\n)+Caused by: RangeError: no row 7\n$/);
});

test('every command has help with an example of itself', async () => {
  const { stdout } = await shoal('--help');
  const commands = [...stdout.split('Commands:')[1].matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  expect(commands).toEqual(expect.arrayContaining(['init', 'run', 'ui', 'master']));
  expect(stdout).toMatch(/^Example:\n {2}shoal /m);
  const helps = commands
    .filter((name) => name !== 'help' && name !== 'shoal')
    .map(async (name) =>
      expect((await shoal(name, '--help')).stdout).toMatch(RegExp(`^Examples?:\n  .*shoal ${name}\\b`, 'm')),
    );
  await Promise.all(helps);
});

test('init writes a job that runs, and never replaces a file', async () => {
  const cwd = testFolder({ 'mine.ts': 'precious' });
  expect(await startShoal(['init'], { cwd }).outcome).toMatchObject({ code: 0, stdout: '' });
  const [run, refused] = await Promise.all([
    startShoal(['run', 'job.ts', '--', '1'], { cwd }).outcome,
    startShoal(['init', 'mine.ts'], { cwd }).outcome,
  ]);
  expect(JSON.parse(run.stdout).pi).toBeCloseTo(Math.PI, 1);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });
  expect(readFileSync(join(cwd, 'mine.ts'), 'utf8')).toBe('precious');
});
