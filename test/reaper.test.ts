import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';
import { expectGone } from './support/processes.ts';

/** A cluster in which nothing ever starts. It records a deletion. */
const KUBECTL = `#!/bin/sh
case $1 in
  config) echo '{}' ;;
  create) cat >/dev/null; echo uid ;;
  get) touch watching ;;
  delete) touch deleted ;;
esac
`;

test('a reaper that is killed is replaced, and the new one cleans up after a SIGKILL of the command', async () => {
  const cwd = testFolder({ kubectl: KUBECTL, 'job.mjs': 'export default {};' });
  const env = { PATH: `${cwd}:${process.env.PATH}` };
  const { child } = startShoal(['run', 'job.mjs', '--on', 'kubernetes'], { cwd, env });
  const reaper = () => Number(spawnSync('pgrep', ['-P', `${child.pid}`, '-f', 'shoal-reaper']).stdout);
  const eventually = (probe: () => boolean) => expect.poll(probe, { timeout: 30_000 }).toBe(true);
  await eventually(() => existsSync(join(cwd, 'watching')));
  const first = reaper();
  expect(first).toBeGreaterThan(0);
  process.kill(first, 'SIGKILL');
  await expectGone([first]);
  await eventually(() => reaper() > 0);
  // A watch that ends is started again, which shows that the command is past telling the new reaper what to do.
  rmSync(join(cwd, 'watching'));
  await eventually(() => existsSync(join(cwd, 'watching')));
  child.kill('SIGKILL');
  await eventually(() => existsSync(join(cwd, 'deleted')));
});
