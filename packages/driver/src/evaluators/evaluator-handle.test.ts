import { decode, encode } from '@shoal/codec';
import type { TaskDefinition } from '@shoal/task';
import { expect, test } from 'vitest';
import { resolveSettings } from '../options.ts';
import { createParts } from '../parts.ts';
import type { SavedEvaluator } from './evaluator-handle.ts';
import type { PoolPersistence } from './pool.ts';

const TASK = { moduleUrl: 'file:///job.ts' } as TaskDefinition<undefined, unknown, string>;
const EXIT = { reason: 'exited with code 1', clean: false };

/** An evaluator as a released driver saved it, in a pool with no runtime. */
function restore(allocated: boolean, flags: Partial<SavedEvaluator> = {}) {
  const warnings: string[] = [];
  const logger = { info() {}, warn: (message: string) => warnings.push(message) };
  const { pool, close } = createParts(resolveSettings({ logger }), () => {});
  const contact = { evaluatorId: 'evaluator-1', machine: 'machine', location: '/' };
  const facts = { host: 'host', location: '/', pid: 7, contact, allocated };
  const saved = { id: 'evaluator-1', facts, closing: false, stopping: false, needsStop: false, ...flags };
  const evaluator = pool.restore(saved as SavedEvaluator, { sent: 0, received: 0, unacknowledged: new Map() });
  const end = () => {
    evaluator.exited(EXIT);
    return close('the test has ended');
  };
  return { pool, evaluator, saved, warnings, end };
}

test.each([
  ['starting', false, {}],
  ['allocated', true, {}],
  ['closing', true, { closing: true }],
  ['stopping', true, { closing: true, stopping: true }],
])('the phase %s is saved in the released fields', async (phase, allocated, flags) => {
  const { evaluator, saved, end } = restore(allocated, flags);
  expect(evaluator.phase).toBe(phase);
  expect(decode(encode(evaluator.save()))).toEqual(saved);
  await end();
});

test('an evaluator stops its services only once its task has ended', async () => {
  const { pool, evaluator, end } = restore(true);
  const task = pool.tasks.submit(evaluator, TASK, { id: 'a' });
  expect(() => evaluator.submit(TASK, { id: 'b' })).toThrow('evaluator-1 is still running a');
  void evaluator.close();
  expect(evaluator.phase).toBe('closing');
  pool.tasks.hear(task, { type: 'completed', result: encode(1) });
  await task.result;
  expect(evaluator.phase).toBe('stopping');
  expect(() => evaluator.submit(TASK, { id: 'b' })).toThrow('evaluator-1 is closed');
  await end();
});

test('a death that nobody hears of is logged, and fails the close if a service was running', async () => {
  const { warnings, end } = restore(true, { needsStop: true });
  await expect(end()).rejects.toThrow('a service did not stop');
  expect(warnings).toEqual(['evaluator-1 (pid 7 on host) exited with code 1']);
});

test.each([true, false])("a task's message is journaled unless it is a daemon's: %s", async (allocated) => {
  const { pool, evaluator, end } = restore(allocated);
  const task = evaluator.submit(TASK, { id: 'a' });
  let changes = 0;
  pool.persistence = { changed: () => changes++, ended() {} } as unknown as PoolPersistence;
  task.send('query');
  expect(changes).toBe(evaluator.daemon ? 0 : 1);
  await end();
});
