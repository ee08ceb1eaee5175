/** @module-tag long */
import { spawnSync } from 'node:child_process';
import { hosts } from 'shoal';
import { expect, test } from 'vitest';
import { operators, tasks } from './jobs/elastic.ts';
import { SHOAL, start, startShoal } from './support/command.ts';
import { testDriver } from './support/driver.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';
import { expectGone } from './support/processes.ts';

const JOB = 'test/jobs/elastic.ts';

test('a frozen agent is detected, and its evaluator ends', async () => {
  const { says, outcome } = startShoal(['run', JOB, '--hosts', 'a,b', '--launcher', LOCAL_LAUNCHER]);
  const pids = (await says(/\[b\] summing in (\d+) under (\d+)/)).slice(1).map(Number);
  process.kill(pids[1], 'SIGSTOP');
  const [a, b] = JSON.parse((await outcome).stdout);
  expect(b).toMatch(/^EVALUATOR_FAILED .* was lost with b: it showed no sign of life for 2000 ms/);
  // The evaluator may end itself a moment before the driver gives up its host.
  expect(a).toMatch(/^(MEMBER_FAILED .* was lost with b|GROUP_BROKEN .* between a and b)/);
  await expectGone(pids);
});

test('the silence of a member that computes on another host is not taken for a broken link', async () => {
  const runtime = hosts(['a', 'b'], { launcher: [LOCAL_LAUNCHER] });
  const driver = await testDriver({ runtime, livenessTimeoutMs: 2000 });
  expect(await driver.spawn(tasks.pondering, { count: 2, operators, input: () => 2500 })).toEqual([4, 4]);
});

const canPartition = process.getuid?.() === 0 && spawnSync('unshare', ['--net', 'nft', 'list', 'tables']).status === 0;

test.runIf(canPartition)('a silent partition between two members that reach the driver names both', async () => {
  const cut = `add table bridge cut; add chain bridge cut across { type filter hook forward priority 0; policy drop; }`;
  const script = `"$@" & read -r go; nft '${cut}'; wait $!`;
  const shoal = [process.execPath, SHOAL, 'run', JOB, '--hosts', 'n1,n2', '--launcher', 'on'];
  const { child, says, outcome } = start('scripts/testbeds/hosts', ['2', 'none', 'sh', '-c', script, 'sh', ...shoal]);
  await says(/summing in/);
  child.stdin?.end('\n');
  const broken = /^GROUP_BROKEN .* the link between (n1 and n2|n2 and n1) broke: nothing gets through/;
  expect(JSON.parse((await outcome).stdout)).toEqual(Array(2).fill(expect.stringMatching(broken)));
});

test.runIf(canPartition)("a root's last send into a silent link fails the root and its receiver", async () => {
  const shoal = [process.execPath, SHOAL, 'run', 'test/jobs/delivery.ts', '--hosts', 'n1,n2', '--launcher', 'on'];
  const { stdout } = await start('scripts/testbeds/hosts', ['2', 'none', ...shoal]).outcome;
  const broken = /^GROUP_BROKEN .* the link between (n1 and n2|n2 and n1) broke/;
  expect(JSON.parse(stdout)).toEqual(Array(2).fill(expect.stringMatching(broken)));
});
