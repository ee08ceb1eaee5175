import { describe, expect, test } from 'vitest';
import { floorMicros, placesOf, timeCalls, USUAL_WIRING } from './timing.ts';
import { MEASURED, type MeasuredKind } from './traffic.ts';

const SMALL_RUN = { maxBytes: 2 ** 21 };

test.each([8, 2 ** 14, 2 ** 18, 2 ** 22])('%i bytes among 48 hosts take under twice the floor', async (bytes) => {
  const kinds = ['broadcast', 'reduce', 'allReduce'] as const;
  const timed = await timeCalls(kinds, placesOf(48), bytes, SMALL_RUN);
  for (const [index, kind] of kinds.entries()) {
    expect(timed[index].micros, kind).toBeLessThan(2 * floorMicros(kind, 48, bytes));
    expect(timed[index].micros, kind).toBeGreaterThan((8 * bytes) / USUAL_WIRING.network.megabits);
  }
});

test('a deep pipeline is not slowed by long segments', async () => {
  const [{ micros }] = await timeCalls(['broadcast'], placesOf(128), 2 ** 17, SMALL_RUN);
  expect(micros).toBeLessThan(1.8 * floorMicros('broadcast', 128, 2 ** 17));
});

test('a large allToAll keeps every link busy', async () => {
  const bytes = 8 * 2 ** 20;
  const [{ micros }] = await timeCalls(['allToAll'], placesOf(8), bytes, SMALL_RUN);
  expect(micros).toBeLessThan((1.02 * (7 / 8) * 8 * bytes) / USUAL_WIRING.network.megabits);
});

describe.each([6, 24])('between two sites whose %i hosts alternate', (hosts) => {
  const places = placesOf(hosts).map(({ machine }, rank) => ({ machine, location: `/site${rank % 2}` }));
  const kinds = Object.keys(MEASURED) as MeasuredKind[];
  const { latencyMs, megabits } = USUAL_WIRING.far;
  /** The least share of the whole array that must leave a site. */
  const least = { barrier: 0, broadcast: 1, scatter: hosts / 2 / (hosts - 1), gather: 0.5, reduce: 1, allReduce: 1 };
  const leastShare = { ...least, reduceScatter: 0.5, allGather: 0.5, allToAll: hosts / 4 };

  test.each([8 * hosts, 2 ** 15 * hosts])('%i bytes cross once, in one latency', async (bytes) => {
    const timed = await timeCalls(kinds, places, bytes);
    for (const [index, kind] of kinds.entries()) {
      const { micros, siteBytes } = timed[index];
      const crossing = (8 * siteBytes) / megabits;
      expect(micros, kind).toBeGreaterThan(1000 * latencyMs);
      expect(micros, kind).toBeLessThan(1.5 * 1000 * latencyMs + 1.2 * crossing);
      if (bytes > 1000) expect(siteBytes / bytes, kind).toBeCloseTo(leastShare[kind], 1);
    }
  });
});
