/** @module-tag long */
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineJob, hosts, runJob } from 'shoal';
import { expect, test } from 'vitest';
import twoGroups from '../examples/two-groups.ts';
import { testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';
import { expectGone } from './support/processes.ts';

/** As `ssh -tt` to a host that records its sessions. `sent` is the test's own copy of stdin. */
const WITH_TERMINAL = `#!/bin/sh
cd "$(dirname "$0")"; shift
tee sent | HOME=$PWD script --quiet --return --flush --command "$*" session
`;
const hasScript = spawnSync('script', ['--version']).status === 0;

test.skipIf(!hasScript)('a launcher with a terminal works, and the token is neither echoed nor kept', async () => {
  const folder = testFolder({ launcher: WITH_TERMINAL });
  const lines: string[] = [];
  const logger = { info: (line) => lines.push(line), warn: (line) => lines.push(line) };
  const driver = await testDriver({ runtime: hosts(['a'], { launcher: [join(folder, 'launcher')] }), logger });
  expect(await driver.allocate({ count: 1 })).toMatchObject([{ host: 'a' }]);
  await driver.close();

  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  const [, token] = read('sent').match(/"token":"(.+?)"/);
  expect(readdirSync(folder).filter((name) => read(name).includes(token))).toEqual(['sent']);
  expect(lines).toEqual([]);
});

test('a launcher that does not pass stdin on is told so', async () => {
  const folder = testFolder({ launcher: '#!/bin/sh\nshift\nexec "$@" </dev/null\n' });
  const driver = await testDriver({ runtime: hosts(['a'], { launcher: [join(folder, 'launcher')] }) });
  await expect(driver.allocate({ count: 1 })).rejects.toThrow('the launcher must pass it on');
});

test("the job fails when the thread that holds the hosts' links dies, and leaves no evaluator", async () => {
  const started = once(process, 'worker');
  let pid = 0;
  const job = defineJob(async (driver) => {
    const [evaluator] = await driver.allocate({ count: 1 });
    pid = evaluator.pid;
    const [thread] = await started;
    await thread.terminate();
    await new Promise(() => {});
  });
  await expect(runJob(job, { runtime: hosts(['a'], { launcher: [LOCAL_LAUNCHER] }) })).rejects.toThrow(
    'the thread that holds the links to the hosts has died',
  );
  await expectGone([pid]);
});

test('a login that sshd drops is tried again, and a host that lacks Shoal and Node at their paths is served', async () => {
  // The first login is dropped, the second finds no Node, and in the third every path of Shoal's leads nowhere.
  const launcher = `#!/bin/sh
cd "$(dirname "$0")"; shift
mkdir dropped 2>/dev/null && echo 'kex_exchange_identification: Connection closed by remote host' >&2 && exit 255
[ "$1" = node ] || exit 127
shift; while IFS= read -r line; do
  case $line in '{'*) printf '%s\\n' "$line" | sed 's,/dist/,/nowhere/,g' ;; *) printf '%s\\n' "$line" ;; esac
done | TMPDIR=$PWD '${process.execPath}' "$@"`;
  const folder = testFolder({ launcher });
  const runtime = hosts(['a'], { launcher: [join(folder, 'launcher')] });
  expect(await runJob(twoGroups, { runtime, isolation: 'thread' })).toEqual(Array(4).fill('Hello'));
  expect(readdirSync(join(folder, `shoal-worker-${process.getuid()}`)).sort()).toEqual(['bundles', 'runtimes', 'work']);
});
