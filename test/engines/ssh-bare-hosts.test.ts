// Runs inside scripts/testbeds/ssh, with 20 hosts.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, start } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { SHARED_MEMORY_JOB } from '../support/native-packages.ts';
import { eventually, output } from './scenarios.ts';
import { jobOf, resultOf, runIn } from './ssh.ts';

const HOSTS = Array.from({ length: 20 }, (_, index) => `n${index + 1}`);
const PROJECT = {
  'job.ts': jobOf(
    "[hostname(), shout(readFileSync(new URL('./words.txt', import.meta.url), 'utf8')), readFileSync('data/a.csv', 'utf8'), process.env.SECRET]",
    "import { readFileSync } from 'node:fs'; import { hostname } from 'node:os'; import { shout } from 'shout';",
  ),
  'words.txt': 'words',
  'data/a.csv': '1,2',
  'node_modules/shout/index.js': 'exports.shout = (text) => text.toUpperCase();',
};
const FLAGS = ['--include', 'data', '--env', 'SECRET=a "b" $c'];
const resultOn = (host: string) => [host, 'WORDS', '1,2', 'a "b" $c'];

test('a job with a dependency, data files and a variable runs on 20 bare hosts behind a jump host', async () => {
  const project = testFolder(PROJECT);
  expect(await output('ssh', 'n1', `ls -d '${project}' '${ROOT}dist' 2>/dev/null | wc -l`)).toBe('0');
  const results = await resultOf(runIn(project, '--hosts', HOSTS.join(), ...FLAGS, '--', '20'));
  expect(results).toEqual(HOSTS.map(resultOn));
  await eventually(() => output('ssh', 'n20', 'ls /tmp/shoal-worker-0/work'), '');
  await eventually(async () => /evaluator-process|import=data/.test(await output('ps', '-eo', 'args')), false);
}, 300_000);

test('Shoal is sent once, and the job again only after an edit', async () => {
  const project = testFolder({ ...PROJECT, launcher: '#!/bin/sh\ntee sent | ssh "$@"\n' });
  await output('ssh', 'n1', 'rm -rf /tmp/shoal-worker-0');
  const sent = async () => {
    await resultOf(runIn(project, '--hosts', 'n1', '--launcher', './launcher', ...FLAGS));
    return Array.from(readFileSync(join(project, 'sent'), 'utf8').matchAll(/^\{"to":"(\w+)"/gm), ([, to]) => to);
  };
  expect(new Set(await sent())).toEqual(new Set(['boot', 'runtime', 'native', 'bundleId', 'bundle']));
  expect(new Set(await sent())).toEqual(new Set(['boot', 'bundleId']));
  writeFileSync(join(project, 'words.txt'), 'edited');
  expect(new Set(await sent())).toEqual(new Set(['boot', 'bundleId', 'bundle']));
});

test('a host that shares the disk runs the job in place, beside one that does not', async () => {
  const project = testFolder({ 'job.ts': jobOf('[process.cwd(), import.meta.url.includes("/bundled/")]') });
  expect(await resultOf(runIn(project, '--hosts', 'jump,n2', '--', '2'))).toEqual([
    [project, false],
    [expect.stringContaining('/tmp/shoal-worker-0/work/'), true],
  ]);
});

test('code that cannot be bundled runs on a host that shares the disk, and is refused for another', async () => {
  const project = testFolder({
    'job.ts': jobOf("(await import(['.', 'late.mjs'].join('/'))).default"),
    'late.mjs': 'export default 7;',
  });
  expect(await resultOf(runIn(project, '--hosts', 'jump'))).toEqual([7]);
  expect(await runIn(project, '--hosts', 'n2')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/BAD_JOB.*n2 lacks .*cannot bundle[\s\S]*computed name/),
  });
});

test('a host with another version of the job at the same path runs the version of the driver', async () => {
  const project = testFolder({ 'job.ts': jobOf('"new"'), 'old.ts': jobOf('"old"') });
  const launcher = `unshare --mount sh -c 'mount --bind old.ts job.ts && shift && exec "$@"' sh`;
  expect(await resultOf(runIn(project, '--hosts', 'a', '--launcher', launcher))).toEqual(['new']);
});

test('hosts() sends a program of its own what it needs, with threads, a preload and a file to split', async () => {
  const project = testFolder({
    'rows.txt': 'a\nb\nc\n',
    'preload.mjs': 'globalThis.preloaded = true;',
    'tasks.mjs': `import { defineTasks, readLines } from 'shoal';
      export const tasks = defineTasks(import.meta.url, {
        async read(_, split) {
          const lines = [];
          for await (const line of readLines(split)) lines.push(line);
          return [lines, globalThis.preloaded];
        },
      });`,
    'main.mjs': `import { hosts, splitFile, startDriver } from 'shoal';
      import { tasks } from './tasks.mjs';
      const runtime = hosts(['n3'], { include: ['rows.txt'] });
      const driver = await startDriver({ runtime, isolation: 'thread', execArgv: ['--import=./preload.mjs'] });
      const [{ spec }] = await splitFile('rows.txt', { count: 1 });
      console.log(JSON.stringify(await driver.spawn(tasks.read, { count: 1, input: () => spec })));
      await driver.close();`,
  });
  await output('sh', '-c', 'mkdir "$0/node_modules" && ln -s "$1" "$0/node_modules/shoal"', project, ROOT);
  const { outcome } = start(process.execPath, ['main.mjs'], { cwd: project });
  expect(await resultOf(outcome)).toEqual([[['a', 'b', 'c'], true]]);
});

test('a driver that can be restarted uses bare hosts too, by the runtime that the job names', async () => {
  const project = testFolder({
    ...PROJECT,
    'job.ts': `import { hosts } from 'shoal'; ${PROJECT['job.ts'].replace(/\);$/, ", { runtime: hosts(['n4']) });")}`,
  });
  expect(await resultOf(runIn(project, '--restarts', '1', ...FLAGS))).toEqual([resultOn('n4')]);
});

test('members on a bare host share memory', async () => {
  expect(await resultOf(runIn(testFolder({ 'job.ts': SHARED_MEMORY_JOB }), '--hosts', 'n5'))).toEqual([true, true]);
});
