import { expect, test } from 'vitest';
import { checkTuning, DEFAULT_TUNING } from './tuning.ts';

test.each([
  [{ links: { wan: {} } }, 'one of local, network, far'],
  [{ links: { far: { latency: 1 } } }, 'one of latencyMs, megabits'],
  [{ links: { far: { megabits: 0 } } }, 'tuning.links.far.megabits must be a finite number above 0'],
  [{ links: { local: { latencyMs: '1' } } }, 'tuning.links.local.latencyMs must be a finite number above 0'],
  [{ links: { far: null } }, 'tuning.links.far must be an object'],
  [{ links: null }, 'tuning.links must be an object'],
  [{ links: new Map([['far', {}]]) }, 'tuning.links must be an object'],
  [{ spinMs: 3000 }, 'from 0 to 100'],
  [{ segmentBytes: 0 }, 'a multiple of 8 from 8 to 262144'],
  [{ segmentBytes: 12 }, 'a multiple of 8 from 8 to 262144'],
])('%o is refused', (tuning, message) => {
  expect(() => checkTuning({ ...DEFAULT_TUNING, ...(tuning as object) })).toThrow(message);
});
