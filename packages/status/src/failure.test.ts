import { ShoalError } from '@shoal/base';
import { expect, test } from 'vitest';
import { describeFailure } from './failure.ts';
import { failureDetails, finalSnapshot } from './job-snapshot.ts';

test('the causes of an error are shown, but for those that its message quotes', () => {
  const refused = Object.assign(new AggregateError([], '', { cause: { port: 80 } }), { code: 'ECONNREFUSED' });
  const thrown = new Error('cannot load', { cause: new TypeError('fetch failed', { cause: refused }) });
  const error = describeFailure(new ShoalError('TASK_FAILED', 't failed: cannot load', { cause: thrown }));
  const snapshot = finalSnapshot({ startedAt: 0 }, { state: 'failed', endedAt: 0, error });
  expect(failureDetails(snapshot.error).slice(error.frames.length)).toEqual([
    'Caused by: TypeError: fetch failed',
    'Caused by: AggregateError: ECONNREFUSED',
    'Caused by: { port: 80 }',
  ]);
});

test('causes that form a circle are shown once', () => {
  const outer = new Error('outer');
  outer.cause = new Error('inner', { cause: outer });
  expect(describeFailure(outer).causes).toEqual(['Error: inner']);
});
