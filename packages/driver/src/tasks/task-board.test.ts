import { ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import { GroupHandle, Registry } from '@shoal/registry';
import type { TaskAddress, ToEvaluator } from '@shoal/task';
import { recordError } from '@shoal/wire';
import { expect, test } from 'vitest';
import { Events } from '../events.ts';
import { JobLifecycle } from '../lifecycle.ts';
import { TaskBoard } from './task-board.ts';
import type { SavedTask, TaskEvaluator, TaskHandle } from './task-handle.ts';

const ADDRESS = { moduleUrl: 'file:///job.ts' } as TaskAddress;
const RUNNING = { type: 'running' } as const;
const completed = (value: unknown) => ({ type: 'completed', result: encode(value) }) as const;
const failed = (error: Error) => ({ type: 'failed', error: recordError(error) }) as const;

function fakeEvaluator(id: string, daemon = false) {
  const told: ToEvaluator[] = [];
  const contact = { evaluatorId: id, machine: 'machine', location: '/' };
  const methods = { requireFree() {}, changed() {}, tell: (message: ToEvaluator) => told.push(message) };
  return { id, daemon, contact, graceMs: 60_000, told, ...methods } as unknown as TaskEvaluator & { told: typeof told };
}

function setUp() {
  const failures: unknown[] = [];
  const states: string[] = [];
  const count = () => ({ tasks: board.ids().length, evaluators: 0 });
  const lifecycle = new JobLifecycle(count, (error) => failures.push(error));
  const events = new Events((error) => lifecycle.fail(error));
  const registry = new Registry((taskId, notice) => board.tell(taskId, notice));
  const observer = { changed: ({ state }: TaskHandle) => states.push(state), waits() {} };
  const board: TaskBoard = new TaskBoard({ livenessTimeoutMs: 10_000 }, lifecycle, events, registry, observer);
  const start = (id: string, evaluator = fakeEvaluator(`on-${id}`), groups: GroupHandle[] = []) => {
    const task = board.submit(evaluator, ADDRESS, { id, groups });
    board.hear(task, RUNNING);
    return task;
  };
  return { board, lifecycle, events, registry, failures, states, start };
}

test('a task is submitted, runs and completes, and then frees its id and its evaluator', async () => {
  const { board, states } = setUp();
  const evaluator = fakeEvaluator('one');
  const task = board.submit(evaluator, ADDRESS, { id: 'a' });
  expect(task.state).toBe('submitted');
  expect(() => board.submit(fakeEvaluator('two'), ADDRESS, { id: 'a' })).toThrow('a task a is running already, on one');
  board.hear(task, RUNNING);
  board.hear(task, completed(7));
  task.send('too late');
  expect(await task.result).toBe(7);
  expect(states).toEqual(['running', 'completed']);
  expect(evaluator.told.map(({ type }) => type)).toEqual(['submit']);
  expect([board.ids(), evaluator.task]).toEqual([[], undefined]);
});

test.each(['nobody', 'result', 'listener'])('a failure that is left to %s', (handler) => {
  const { board, events, failures, start } = setUp();
  const task = start('a');
  if (handler === 'result') void task.result;
  if (handler === 'listener') events.on('taskFailed', () => {});
  board.hear(task, failed(new Error('on purpose')));
  expect(task.state).toBe('failed');
  expect(failures).toMatchObject(
    handler === 'nobody' ? [{ code: 'TASK_FAILED', message: 'a failed: on purpose' }] : [],
  );
});

test('a task that aborts once it is closed does not fail the job', async () => {
  const { board, failures, start } = setUp();
  const task = start('a');
  task.close();
  board.hear(task, failed(new ShoalError('ABORTED', 'aborted')));
  expect([task.state, failures]).toEqual(['closed', []]);
  await expect(task.result).rejects.toMatchObject({ code: 'TASK_CLOSED' });
});

test('the peers of a lost task hear why before they hear that its evaluator is gone', () => {
  const { board, registry, start } = setUp();
  const groups = [new GroupHandle(registry, registry.declare('pair', { size: 2, operators: {} }), 'pair')];
  const peer = fakeEvaluator('peer');
  start('a', peer, groups);
  board.evaluatorLost(start('b', undefined, groups), new ShoalError('EVALUATOR_FAILED', 'it died', { taskId: 'b' }));
  expect(peer.told.slice(-2)).toMatchObject([
    { type: 'memberFailed', fault: { message: 'b failed: it died' } },
    { type: 'peerGone', evaluatorId: 'on-b' },
  ]);
});

test('the job neither waits for a daemon, hears of it nor fails with it', async () => {
  const { board, lifecycle, events, failures, start } = setUp();
  const heard: unknown[] = [];
  events.on('taskRunning', (task) => heard.push(task));
  const task = start('a', fakeEvaluator('one', true));
  await lifecycle.drain();
  board.hear(task, failed(new Error('on purpose')));
  expect([heard, failures]).toEqual([[], []]);
});

test('the job waits for a task that a listener submits when the last one ends', async () => {
  const { board, lifecycle, events, start } = setUp();
  const tasks = [start('a')];
  events.on('taskCompleted', () => tasks.length === 1 && tasks.push(start('b')));
  const drained = lifecycle.drain().then(() => tasks.map(({ state }) => state));
  board.hear(tasks[0], completed(1));
  await new Promise(setImmediate);
  board.hear(tasks[1], completed(2));
  expect(await drained).toEqual(['completed', 'completed']);
});

test.each([true, false])('a recovered task fails the job unless its result is read in time: %s', async (read) => {
  const saved = decode(encode(setUp().start('a').save())) as SavedTask;
  expect(saved).toMatchObject({ id: 'a', hasStarted: true, lostLinks: [] });
  const { board, lifecycle, failures } = setUp();
  const evaluator = fakeEvaluator('one');
  board.restore(evaluator, saved);
  const task = evaluator.task as TaskHandle;
  expect(task.state).toBe('running');
  task.recovered = Promise.resolve();
  board.hear(task, failed(new Error('on purpose')));
  await task.recovered;
  if (read) void task.result;
  await lifecycle.drain();
  expect(failures).toHaveLength(read ? 0 : 1);
});
