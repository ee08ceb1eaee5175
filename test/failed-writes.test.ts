import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { TOKEN, testCluster } from './support/cluster.ts';
import { ROOT, SHOAL, start } from './support/command.ts';
import { testFolder } from './support/folder.ts';
import { expectGone } from './support/processes.ts';

const JOB = `import { defineJob, defineTasks } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}';
  export const tasks = defineTasks(import.meta.url, { talk() { console.log(process.pid); } });
  export default defineJob(async (driver) => {
    const [length, count] = driver.args.map(Number);
    if (count) {
      const [evaluator] = await driver.allocate({ count: 1 });
      for (let n = 0; n < count; n++) await evaluator.submit(tasks.talk, { id: 't' + n }).result;
    }
    return 'x'.repeat(length);
  });`;
const withFullDevice = test.skipIf(!existsSync('/dev/full'));

/** Runs a shell script in which `shoal` is the command. `ulimit -f` stands in for a disk that fills. */
async function shell(script: string, env = {}) {
  const cwd = testFolder({ 'job.mjs': JOB });
  const words = ['-c', `shoal() { "$0" "$SHOAL" "$@"; }; set -o pipefail; ${script}`, process.execPath];
  return { cwd, ...(await start('bash', words, { cwd, env: { SHOAL, ...env } }).outcome) };
}

withFullDevice.each(['run job.mjs -- 1', '--version'])('shoal %s fails on a full stdout', async (words) => {
  const { code, stderr } = await shell(`shoal ${words} > /dev/full`);
  expect(stderr).toMatch(/^ShoalError \[WRITE_FAILED\]: cannot write to stdout: ENOSPC.*\n$/);
  expect(code).toBe(1);
});

withFullDevice("a cluster's answer that cannot be written is a failure", async () => {
  const { address } = await testCluster();
  const outcome = await shell('shoal jobs > /dev/full', { SHOAL_MASTER: address, SHOAL_TOKEN: TOKEN });
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('ENOSPC') });
});

withFullDevice("a task's lost output fails the command, which still prints the result", async () => {
  expect(await shell('shoal run job.mjs -- 1 1 2> /dev/full')).toMatchObject({ code: 1, stdout: '"x"\n' });
});

test('a result of which only a part fits is a failure, in the format of the log', async () => {
  const { code, stderr } = await shell('ulimit -f 1; shoal run job.mjs --log-format json -- 5000 > result');
  expect(JSON.parse(stderr)).toMatchObject({ level: 'error', code: 'WRITE_FAILED' });
  expect(code).toBe(1);
});

test('init leaves no half of a job behind', async () => {
  const { code, cwd } = await shell('ulimit -f 1; shoal init');
  expect([code, existsSync(join(cwd, 'job.ts'))]).toEqual([1, false]);
});

test('a trace that stops fitting fails the job, and stays JSON', async () => {
  const { code, stdout, stderr, cwd } = await shell(`ulimit -f 2; shoal run job.mjs --trace t.json -- 1 20`);
  expect(stderr).toContain('[WRITE_FAILED]: cannot write a trace');
  expect([code, stdout]).toEqual([1, '']);
  expect(JSON.parse(readFileSync(join(cwd, 't.json'), 'utf8')).traceEvents).not.toEqual([]);
});

test('a reader that leaves early ends the command in silence, with the code of SIGPIPE', async () => {
  const outcome = await shell('shoal run job.mjs -q -- 3000000 | head -c 2');
  expect(outcome).toMatchObject({ code: 141, stdout: '"x', stderr: '' });
});

test("a reader of the tasks' output that leaves ends a job that would go on, and its evaluator", async () => {
  const { code, stdout } = await shell('shoal run job.mjs -q -- 1 Infinity 2>&1 | head -n 1');
  expect([code, stdout]).toEqual([141, expect.stringMatching(/^\[t0\] \d+\n$/)]);
  await expectGone([Number(stdout.split(' ')[1])]);
});
