import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from './listen.ts';
import { parsePortRange, portsToTry } from './port-range.ts';

test('each port of a range is tried once', () => {
  const property = fc.property(fc.integer({ min: 1, max: 65_000 }), fc.nat(500), (first, more) => {
    const ports = portsToTry(parsePortRange(`${first}-${first + more}`)).sort((left, right) => left - right);
    expect(ports).toEqual(Array.from({ length: more + 1 }, (_, index) => first + index));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test.each(['', '5000', '0-10', '20-10', '1-65536', '1-2-3', ' 1-2', 5000])('%j is no range', (text) => {
  expect(() => parsePortRange(text)).toThrow("ports must be a range such as '50000-50999'");
});

test('a range that is used up is named, and loopback does not draw on it', async () => {
  const open = async (host, ports) => {
    const listener = await listen({ host, port: 0, secure: true }, 'token', () => {}, { ports });
    onTestFinished(() => listener.close());
    return listener.address.port;
  };
  const taken = await open('');
  await expect(open('', `${taken}-${taken}`)).rejects.toThrow(`all the ports ${taken}-${taken} are in use`);
  expect(await open('127.0.0.1', `${taken}-${taken}`)).not.toBe(taken);
});
