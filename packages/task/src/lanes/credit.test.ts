import { expect, onTestFinished, test } from 'vitest';
import { CreditWindow, MESSAGE_COST } from './credit.ts';

const MiB = 2 ** 20;

/** Streams messages of 64 KiB over a link for 5 s. Returns the share of the link used in the last second, and the window. */
function stream(firstSize: number, roundTripMs: number, bytesPerMs: number) {
  const cost = 2 ** 16;
  const grants: { at: number; bytes: number }[] = [];
  let [now, credit, granted, charged, lateBytes] = [0, firstSize, firstSize, 0, 0];
  const window = new CreditWindow(firstSize, {
    roundTripMs,
    now: () => now,
    grant(bytes) {
      grants.push({ at: now + roundTripMs, bytes });
      granted += bytes;
    },
  });
  onTestFinished(() => window.close());
  let largest = 0;
  while (now < 5000) {
    while (credit < cost) {
      const { at, bytes } = grants.shift();
      [now, credit] = [Math.max(now, at), credit + bytes];
    }
    [now, credit, charged] = [now + cost / bytesPerMs, credit - cost, charged + cost];
    window.charge(cost - MESSAGE_COST);
    largest = Math.max(largest, granted - charged);
    if (now >= 4000) lateBytes += cost;
  }
  return { share: lateBytes / (1000 * bytesPerMs), largest };
}

test('a window grows until it fills a long, fast link', () => {
  const { share, largest } = stream(2 * MiB, 30, 625_000);
  expect(share).toBeGreaterThan(0.98);
  expect(largest).toBeLessThanOrEqual(64 * MiB);
});

test('it stays as it is where that is enough', () => {
  expect(stream(2 * MiB, 10, 37_500).largest).toBe(2 * MiB);
  expect(stream(2 * MiB, 0.2, 1_250_000).largest).toBe(2 * MiB);
});

test('all windows together grow by at most 256 MiB', () => {
  const sizes = Array.from({ length: 6 }, () => stream(2 * MiB, 100, 2_000_000).largest / MiB);
  expect(sizes).toEqual([64, 64, 64, 64, 10, 2]);
});
