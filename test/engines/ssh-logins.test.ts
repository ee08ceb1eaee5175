// Runs inside scripts/testbeds/ssh, with 20 hosts.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { testFolder } from '../support/folder.ts';
import { output } from './scenarios.ts';
import { jobOf, prependToHome, resultOf, runIn } from './ssh.ts';

const run = (...flags: string[]) => runIn(testFolder({ 'job.ts': jobOf('process.execPath') }), ...flags);
const expectToRun = async (...flags: string[]) => expect(await resultOf(run(...flags))).toHaveLength(1);

test('20 slow logins get through a jump host that drops some', async () => {
  // Each then waits before it authenticates, as over a long distance, so that all are under way at once.
  prependToHome('.ssh/config', 'Host jump\nKnownHostsCommand /bin/sleep 1\nHost *');
  const hosts = Array.from({ length: 20 }, (_, index) => `n${index + 1}`);
  // sshd drops at random.
  do expect(await resultOf(run('--hosts', hosts.join(), '--', '20'))).toHaveLength(20);
  while (!readFileSync(`${process.env.TESTBED_DIR}/jump.log`, 'utf8').includes('MaxStartups'));
}, 300_000);

test.each([[[]], [['--launcher', 'ssh -p 22']]])('a RemoteCommand is set aside, with %j', async (flags) => {
  prependToHome('.ssh/config', 'RemoteCommand tmux attach');
  await expectToRun('--hosts', 'n1', ...flags);
});

test('a launcher may quote a ProxyCommand', async () => {
  await expectToRun('--hosts', 'n1', '--launcher', `ssh -o "ProxyCommand=ssh -W '%h:%p' jump"`);
});

test.each([[[]], [['--launcher', 'ssh']]])('everything is sent despite RequestTTY force, with %j', async (flags) => {
  await output('ssh', 'n2', 'rm -rf /tmp/shoal-worker-0');
  prependToHome('.ssh/config', 'Host n2\nRequestTTY force\nHost *');
  const outcome = run('--hosts', 'n2', ...flags);
  expect(await resultOf(outcome)).toHaveLength(1);
  expect((await outcome).stderr).not.toContain('token');
  expect(await output('ls', '-A', '/run/home')).not.toContain('history');
});

test.each(['read -r line', 'read -r first; read -r second', 'printf "Welcome: "'])(
  'a .bashrc may do %s',
  async (script) => {
    prependToHome('.bashrc', script);
    await expectToRun('--hosts', 'n1');
  },
);

test('a .bashrc that reads all of stdin is named as the cause', async () => {
  prependToHome('.bashrc', 'cat >/dev/null');
  expect(await run('--hosts', 'n1')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/UNREACHABLE.*on n1.*\.bashrc reads stdin/),
  });
});

test("Node is found on the host's PATH or by --remote-node, and a host without it is named", async () => {
  await output('ssh', 'n3', `[ ! -e ${process.execPath} ] || mount --bind /dev/null ${process.execPath}`);
  expect(await resultOf(run('--hosts', 'n3'))).toEqual(['/run/bin/node']);
  await output('ssh', 'n3', 'touch /tmp/node && mount --bind /run/bin/node /tmp/node && umount /run/bin/node');
  expect(await run('--hosts', 'n3')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/UNREACHABLE.*on n3[\s\S]*needs Node 20\.19 or later.*--remote-node/),
  });
  expect(await resultOf(run('--hosts', 'n3', '--remote-node', '/tmp/node'))).toEqual(['/tmp/node']);
});

test('a host that the jump host cannot reach fails at the first try', async () => {
  const project = testFolder({ 'job.ts': jobOf('1'), launcher: '#!/bin/sh\necho >>tries\nexec ssh -p 23 "$@"\n' });
  expect(await runIn(project, '--hosts', 'n1', '--launcher', './launcher')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/on n1[\s\S]*Connection refused/),
  });
  expect(await output('grep', '-c', '', `${project}/tries`)).toBe('1');
});
