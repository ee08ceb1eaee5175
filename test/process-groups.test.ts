import { join } from 'node:path';
import { isLinux } from '@shoal/base';
import { describe, expect, test } from 'vitest';
import { idsOfSelf, tasks } from './jobs/process-groups.ts';
import { ROOT, SHOAL, start } from './support/command.ts';
import { testDriver } from './support/driver.ts';

describe.runIf(isLinux())('an evaluator leads its own process group', () => {
  test.each([
    ["in the driver's session by default", {}, true],
    ['and with a plain flag', { execArgv: ['--expose-gc'] }, true],
    ['in its own session with a preload', { execArgv: ['--import=data:text/javascript,'] }, false],
    ['with one in the environment', { env: { NODE_OPTIONS: '-r "node:fs"' } }, false],
    ['and without addons', { execArgv: ['--no-addons'] }, false],
  ])('%s', async (_, options, sharesSession) => {
    const driver = await testDriver({ execArgv: [], ...options });
    const [{ pid, group, session }] = await driver.spawn(tasks.ids, { count: 1 });
    expect([group, session]).toEqual([pid, sharesSession ? idsOfSelf().session : pid]);
  });

  // util-linux's script gives the command a terminal.
  test('and has no terminal, so a child that asks there fails and stops nobody', async () => {
    const env = { NODE: process.execPath, SHOAL, JOB: join(ROOT, 'test/jobs/process-groups.ts') };
    const { outcome } = start('script', ['-qec', 'exec "$NODE" "$SHOAL" run --quiet "$JOB"', '/dev/null'], { env });
    expect(JSON.parse((await outcome).stdout)).toEqual({ driver: true, evaluator: false, sharesSession: true });
  });
});
