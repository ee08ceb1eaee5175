import { expect, test } from 'vitest';
import { openOnly, PORTS } from './firewall.ts';
import { expectClusterToWork, HOSTS } from './networks.ts';
import { expectSpread, output } from './scenarios.ts';

test('the hosts have no IPv4', async () => {
  expect(await output('on', 'n1', 'ip', '-4', 'address', 'show', 'scope', 'global')).toBe('');
});

test.each([[[]], [['--address=fd77::254', '--isolation=thread']]])('a job runs on hosts with %j', (flags) =>
  expectSpread(HOSTS, flags),
);

test('a cluster runs a job, within a range of ports too', async () => {
  openOnly(7470);
  await expectClusterToWork(7470, '--ports', PORTS);
});
