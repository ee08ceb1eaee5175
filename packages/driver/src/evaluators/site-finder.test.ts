import { expect, test } from 'vitest';
import { type Newcomer, SiteFinder } from './site-finder.ts';

/** A host's name starts with the letter of its true site. */
function newcomer(host: string, measured: string[] = [], location = '/'): Newcomer {
  const address = { host, port: 1, secure: true };
  return {
    host,
    contact: { evaluatorId: host, machine: host, location, address },
    async measureRoundTrip(to) {
      measured.push(`${host} ${to.host}`);
      return to.host[0] === host[0] ? 0.3 : 30;
    },
  };
}

test('hosts that arrive at once, in any order, are sorted into their sites, and each is measured once', async () => {
  const [log, measured] = [[], []];
  const finder = new SiteFinder((line) => log.push(line));
  const hosts = ['a1', 'b1', 'c1', 'b2', 'a2', 'c2', 'b2'];
  const locations = await Promise.all(hosts.map((host) => finder.locate(newcomer(host, measured))));
  expect(locations).toEqual(hosts.map((host) => `/near-${host[0]}1`));
  expect(measured).toHaveLength(new Set(measured).size);
  expect(log).toEqual(['b1', 'c1'].map((host) => expect.stringContaining(`${host} is a round trip of 30 ms from a1`)));
});

test('a given location is left alone, and a restarted driver keeps the sites', async () => {
  const finder = new SiteFinder(() => {});
  expect(finder.locate(newcomer('a1', [], '/dc1'))).toBeUndefined();
  for (const host of ['a1', 'b1']) finder.restore(host, newcomer(host, [], `/near-${host}`).contact);
  expect(await finder.locate(newcomer('b2'))).toBe('/near-b1');
});
