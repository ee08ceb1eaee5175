// n1 and n2 are one site, and n3 and n4 another.
import { expect, test } from 'vitest';
import { startShoal } from '../support/command.ts';
import { JOB } from './scenarios.ts';

/** The two hosts that each line about a site names. */
async function farPairs(hosts: string): Promise<string[][]> {
  const run = ['run', JOB, '--hosts', hosts, '--launcher', 'on', '--', 'spread', '8', '/'];
  const { code, stderr } = await startShoal(run).outcome;
  expect(code, stderr).toBe(0);
  return [...stderr.matchAll(/(n\d) is a round trip of \d+ ms from (n\d)/g)].map(([, ...pair]) => pair.sort());
}

test('without locations, the log names a host of each site, once', async () => {
  expect(await farPairs('n1,n3,n2,n4')).toEqual([[expect.stringMatching(/n[12]/), expect.stringMatching(/n[34]/)]]);
});

test.each(['n1,n2', 'n3,n4'])(
  'the hosts of one site, %s, are not told apart, wherever the driver is',
  async (hosts) => {
    expect(await farPairs(hosts)).toEqual([]);
  },
);

test('hosts with locations are left as they are', async () => {
  expect(await farPairs('n1=/dc,n3=/dc')).toEqual([]);
});
