import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { watchCall } from './interruption.ts';

test('waits share one listener on their signal, which goes with the last of them', () => {
  const aborter = new AbortController();
  const { signal } = aborter;
  const heard: string[] = [];
  const watch = (name: string) =>
    watchCall(
      { signal },
      () => '',
      () => heard.push(name),
    );
  const stops = ['a', 'b'].map(watch);
  expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  for (const stop of stops) stop();
  expect(getEventListeners(signal, 'abort')).toHaveLength(0);
  ['c', 'd', 'e'].map(watch)[1]();
  stops[0]();
  aborter.abort();
  expect(heard).toEqual(['c', 'e']);
});
