// Runs inside scripts/testbeds/hosts, with four hosts.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shoal } from '../support/command.ts';

const ON_FOUR_HOSTS = ['--hosts', 'n1,n2,n3,n4', '--launcher', 'on'];

test.each(['process', 'thread'])(
  'the example runs under %s on hosts that all have the same docker0 address',
  async (isolation) => {
    const addBridge =
      'ip link show docker0 || { ip link add docker0 type bridge && ip addr add 172.17.0.1/16 dev docker0 && ip link set docker0 up; }';
    execFileSync('sh', ['-c', addBridge], { stdio: 'ignore' });
    for (const host of ['n1', 'n2', 'n3', 'n4']) execFileSync('on', [host, 'sh', '-c', addBridge], { stdio: 'ignore' });
    expect(await shoal('run', 'examples/two-groups.ts', ...ON_FOUR_HOSTS, '--isolation', isolation)).toMatchObject({
      code: 0,
      stdout: '["Hello","Hello","Hello","Hello"]\n',
    });
  },
);

test('a host that cannot reach the driver says so', async () => {
  execFileSync('on', ['n4', 'ip', 'link', 'set', 'eth0', 'down']);
  expect(await shoal('run', 'examples/two-groups.ts', ...ON_FOUR_HOSTS)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/UNREACHABLE.*on n4[\s\S]*cannot reach 10\./),
  });
});
