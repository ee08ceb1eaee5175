// A site that opens only a range of ports.
import { beforeEach, expect, test } from 'vitest';
import { openOnly, PORTS } from './firewall.ts';
import { expectClusterToWork, HOSTS } from './networks.ts';
import { expectSpread, runOn } from './scenarios.ts';

beforeEach(() => openOnly(7470));

test('without the range, a job cannot start', async () => {
  const { code, stderr } = await runOn(HOSTS, ['wait']).outcome;
  expect(stderr).toContain('UNREACHABLE');
  expect(code).toBe(1);
});

test('--ports holds for the driver, the agents and the evaluators', () => expectSpread(HOSTS, ['--ports', PORTS]));

test('so does SHOAL_PORTS, with threads and a restartable driver', () =>
  expectSpread(HOSTS, ['--isolation=thread', '--restarts=1'], { SHOAL_PORTS: PORTS }));

test("a worker's range holds for every job", () => expectClusterToWork(7470, '--ports', PORTS));

test('a range that is too small is named', async () => {
  const { code, stderr } = await runOn(HOSTS, ['spread', '12', '/'], ['--ports=50000-50001']).outcome;
  expect(stderr).toContain('all the ports 50000-50001 are in use');
  expect(code).toBe(1);
});
