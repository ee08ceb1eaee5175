/** @module-tag long */
// Every "host" here is this machine, reached through a launcher of the test's own. test/engines has separate ones.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hosts, runJob } from 'shoal';
import { expect, test } from 'vitest';
import twoGroups from '../examples/two-groups.ts';
import { scaling } from './jobs/data-steps.ts';
import { bulk, tasks } from './jobs/staging.ts';
import { ROOT, startShoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { expectGone } from './support/processes.ts';

/** Like ssh, it hands its words to a shell. It keeps a copy of what it was given. */
const SSH = `#!/bin/sh
folder=$(dirname "$0"); host=$1; shift
[ "$host" != down ] || { echo "ssh: connect to host down port 22: No route to host" >&2; exit 255; }
echo "$*" >"$folder/$host.argv"
cd /; tee "$folder/$host.stdin" | sh -c "$*"
`;

function sshFolder(files = {}) {
  const folder = testFolder({ ssh: SSH, ...files });
  return { folder, launcher: [join(folder, 'ssh')] };
}

test.each([
  { isolation: 'process', address: '::1' },
  { isolation: 'thread', address: '127.0.0.1' },
] as const)('the example runs on hosts whose names resolve nowhere, with %j', async (options) => {
  const { folder, launcher } = sshFolder();
  const runtime = hosts(['a.invalid', 'b.invalid'], { launcher });
  expect(await runJob(twoGroups, { runtime, ...options })).toEqual(['Hello', 'Hello', 'Hello', 'Hello']);
  expect(readFileSync(join(folder, 'b.invalid.stdin'), 'utf8')).toContain('"token":');
  expect(readFileSync(join(folder, 'b.invalid.argv'), 'utf8')).toMatch(/^\S*node [\w%:,./= -]+\n$/);
});

test('evaluators take their hosts in turn, exchange large values over TLS, and outlast a busy driver', async () => {
  const runtime = hosts(['a=/dc1/r1', 'b=/dc1/r2'], { launcher: sshFolder().launcher });
  const driver = await testDriver({ runtime, livenessTimeoutMs: 1500 });
  const evaluators = await driver.allocate({ count: 3 });
  expect(evaluators.map(({ host, location }) => host + location)).toEqual(['a/dc1/r1', 'b/dc1/r2', 'a/dc1/r1']);

  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3000);
  const groups = [driver.groups.declare('bulk', { size: 3, operators: bulk, root: 't0' })];
  const runs = evaluators.map((evaluator, rank) =>
    evaluator.submit(tasks.capturing, { id: `t${rank}`, groups, input: 9_000_001 }),
  );
  const [, ...received] = await Promise.all(runs.map(({ result }) => result));
  expect(received).toEqual(Array(2).fill([new Set([1]), new Set([2]), true]));
});

test('a data set on hosts answers over its control link, before and after the loss of its first member', async () => {
  const driver = await testDriver({ runtime: hosts(['a', 'b'], { launcher: sshFolder().launcher }) });
  const data = await driver.load(scaling, [{ spec: 1 }, { spec: 2 }]);
  const lengths = [0, 3, 200_000];
  const ask = () => Promise.all(lengths.map((length) => data.run(new Float64Array(length).fill(5))));
  const expected = lengths.map((length) => length * 15);
  const sumOf = (result: Float64Array) => result.reduce((sum, value) => sum + value, 0);
  expect((await ask()).map(sumOf)).toEqual(expected);
  data.evaluators[0].kill();
  expect((await ask()).map(sumOf)).toEqual(expected);
});

test('an unreachable host or a missing launcher fails the whole allocation, and says why', async () => {
  const driver = await testDriver({ runtime: hosts(['up', 'down'], { launcher: sshFolder().launcher }) });
  expect(await failureOf(driver.allocate({ count: 2 }))).toMatchObject({
    code: 'UNREACHABLE',
    message: expect.stringMatching(/on down.*code 255\n.*No route to host/),
  });
  await driver.idle();

  const lost = await testDriver({ runtime: hosts(['a'], { launcher: ['no-such-launcher'] }) });
  expect((await failureOf(lost.allocate({ count: 1 }))).message).toMatch(/no-such-launcher could not start.*ENOENT/);
});

test('SIGKILL of the driver ends the tasks on its hosts, and their children', async () => {
  const job = `import { defineJob } from 'shoal';
    import { tasks } from ${JSON.stringify(join(ROOT, 'test/jobs/staging.ts'))};
    export default defineJob((driver) => driver.spawn(tasks.spinningWithChild, { count: 1 }));`;
  const { folder } = sshFolder({ 'job.ts': job });
  const { child, says } = startShoal(['run', 'job.ts', '--hosts', 'a', '--launcher', './ssh'], { cwd: folder });
  const [, ...pids] = await says(/pids (\d+) (\d+)/);
  child.kill('SIGKILL');
  await expectGone(pids.map(Number));
});
