import { expect, onTestFinished, test, vi } from 'vitest';
import { OfferFeed } from './offers.ts';

test('a rescinded offer does not lengthen the wait for the next', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const feed = new OfferFeed(() => vi.fn(), vi.fn());
  const onFailure = vi.fn();
  feed.offers({ timeoutMs: 5000 }).next().catch(onFailure);
  await vi.advanceTimersByTimeAsync(4000);
  feed.hear({ type: 'offer', id: 'offer-1', host: 'a', location: '/', cpus: 1, memoryMb: 256 });
  feed.hear({ type: 'rescind', id: 'offer-1' });
  await vi.advanceTimersByTimeAsync(1100);
  expect(onFailure.mock.calls).toMatchObject([[{ code: 'TIMEOUT' }]]);
});
