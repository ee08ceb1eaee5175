import { setTimeout as sleep } from 'node:timers/promises';
import { runJob } from 'shoal';
import { describe, expect, test } from 'vitest';
import twoGroups from '../examples/two-groups.ts';
import { bulk, greeting, tasks, topologies } from './jobs/staging.ts';
import { failureOf, testDriver } from './support/driver.ts';

const HELLOS = ['Hello', 'Hello', 'Hello', 'Hello'];

test.each(['process', 'thread', 'inline'] as const)('the two-group example runs under %s', async (isolation) => {
  expect(await runJob(twoGroups, { isolation })).toEqual(HELLOS);
});

test('two jobs run at once with defaults, and with everything on ::1', async () => {
  const results = await Promise.all([runJob(twoGroups), runJob(twoGroups), runJob(twoGroups, { address: '::1' })]);
  expect(results).toEqual([HELLOS, HELLOS, HELLOS]);
});

test('64 MiB unread in one group holds up neither another group nor memory', async () => {
  const driver = await testDriver();
  const slow = driver.groups.declare('Group1', { size: 2, operators: bulk });
  const quick = driver.groups.declare('Group2', { size: 2, operators: greeting, root: 'b' });
  const evaluators = await driver.allocate({ count: 2 });
  const [a, b] = evaluators.map((evaluator, rank) =>
    evaluator.submit(tasks.crowded, { id: 'ab'[rank], groups: [slow, quick] }),
  );
  await new Promise((resolve) => driver.on('taskMessage', resolve));
  b.send('read it now');
  expect(await a.result).toEqual({ sentEarly: false });
  const { heldMb, intact } = await b.result;
  expect(intact).toBe(true);
  expect(heldMb).toBeLessThan(8);
});

test('slaves may run for 3 s before their root is submitted', async () => {
  const driver = await testDriver();
  const groups = [driver.groups.declare('late', { size: 3, operators: greeting, root: 'master' })];
  const [a, b, c] = await driver.allocate({ count: 3 });
  const slaves = [a, b].map((evaluator, index) => evaluator.submit(tasks.slave, { id: `slave-${index}`, groups }));
  await Promise.all(slaves.map(({ running }) => running));
  await sleep(3000);
  c.submit(tasks.master, { id: 'master', groups });
  expect(await Promise.all(slaves.map(({ result }) => result))).toEqual(['Hello', 'Hello']);
});

test('ten tasks get every value in order on every topology, though senders and relays return at once', async () => {
  const driver = await testDriver();
  const evaluators = await driver.allocate({ count: 10 });
  const large = Float64Array.from({ length: 300_001 }, (_, index) => index);
  const values = [1337, 42, 99, { large }, 'last'];
  for (const [topology, operators] of Object.entries(topologies)) {
    const groups = [driver.groups.declare(topology, { size: 10, operators, root: 'task-4' })];
    const results = evaluators.map(async (evaluator, rank) => {
      const received = await evaluator.submit(tasks.relay, { id: `task-${rank}`, groups, input: { topology, values } })
        .result;
      // In the last run, each evaluator vanishes the moment that its task is reported complete.
      if (topology === 'tree') evaluator.kill();
      return received;
    });
    const received = (await Promise.all(results)).toSpliced(4, 1);
    for (const [first, second, third, fourth, fifth] of received) {
      expect([first, second, third, fifth]).toEqual([1337, 42, 99, 'last']);
      expect(Buffer.from(fourth.large.buffer).equals(Buffer.from(large.buffer))).toBe(true);
    }
  }
});

describe.each([
  { isolation: 'process' },
  { isolation: 'thread' },
  { isolation: 'process', tuning: { windowBytes: 0 } },
] as const)('%j', (options) => {
  test('overlapping groups with one operator name, opened in different orders, do not cross', async () => {
    const driver = await testDriver(options);
    const declare = (name: string, size: number, root: string) =>
      driver.groups.declare(name, { size, operators: greeting, root });
    const groups = {
      outer: declare('outer', 2, 't0'),
      inner: declare('inner', 2, 't2'),
      both: declare('both', 3, 't3'),
    };
    const plans = [['outer', 'both'], ['both', 'inner'], ['inner'], ['both', 'outer']];
    const evaluators = await driver.allocate({ count: 4 });
    const results = plans.map(
      (names, rank) =>
        evaluators[rank].submit(tasks.several, {
          id: `t${rank}`,
          input: names,
          groups: names.map((name) => groups[name]),
        }).result,
    );
    expect(await Promise.all(results)).toEqual([
      ['sent', 'both from t3'],
      ['both from t3', 'inner from t2'],
      ['sent'],
      ['sent', 'outer from t0'],
    ]);
  });

  test('a value is captured at the call, a borrowed one by the time it settles, and into is filled', async () => {
    const driver = await testDriver(options);
    const evaluators = await driver.allocate({ count: 3 });
    for (const bytes of [5, 100_000, 9_000_001]) {
      const groups = [driver.groups.declare(`of ${bytes}`, { size: 3, operators: bulk })];
      const runs = evaluators.map((evaluator, rank) =>
        evaluator.submit(tasks.capturing, { id: `t${rank}`, groups, input: bytes }),
      );
      const [, ...received] = await Promise.all(runs.map(({ result }) => result));
      expect(received).toEqual(Array(2).fill([new Set([1]), new Set([2]), true]));
    }
  });
});

test('1,000 tasks in turn on one evaluator each run once, in flat memory', async () => {
  const driver = await testDriver();
  const [evaluator] = await driver.allocate({ count: 1 });
  const running: string[] = [];
  const runMany = async (from: number, to: number) => {
    for (let number = from; number < to; number++) {
      const group = driver.groups.declare('solo', { size: 1, operators: greeting });
      await evaluator.submit(tasks.master, { id: `task-${number}`, groups: [group] }).result;
      group.remove();
    }
    return evaluator.submit(tasks.heapAfterCollection, { id: 'heap' }).result;
  };
  driver.on('taskRunning', ({ id }) => id !== 'heap' && running.push(id));
  const warm = await runMany(0, 1000);
  const later = await runMany(1000, 2000);
  expect(running).toEqual(Array.from({ length: 2000 }, (_, number) => `task-${number}`));
  // One membership kept per task would be several times this.
  expect(later - warm).toBeLessThan(1000 * 1024);
});

test('a service keeps its state between tasks, and stops with its evaluator', async () => {
  const driver = await testDriver();
  const [evaluator] = await driver.allocate({ count: 1 });
  expect(await evaluator.submit(tasks.count, { id: 'first' }).result).toBe(1);
  expect(await evaluator.submit(tasks.count, { id: 'second' }).result).toBe(2);
  await evaluator.close();
  expect(driver.log).toEqual([`[${evaluator.id}] stopped at 2`]);
});

test('a task that throws is reported with its cause, frees its rank, and can be resubmitted', async () => {
  const driver = await testDriver();
  const groups = [driver.groups.declare('pair', { size: 2, operators: greeting })];
  const [a, b] = await driver.allocate({ count: 2 });
  const failed = new Promise((resolve) => driver.on('taskFailed', (task, error) => resolve([task.id, error])));
  a.submit(tasks.throwing, { id: 'master', groups, input: 'bad luck' });
  const [id, error] = await failed;
  expect(id).toBe('master');
  expect(error).toMatchObject({
    code: 'TASK_FAILED',
    taskId: 'master',
    cause: { name: 'RangeError', message: 'bad luck', code: 'E_USER' },
  });
  expect(error.stack).toMatch(/throwing .*jobs\/staging\.ts:\d+/);

  a.submit(tasks.master, { id: 'master', groups });
  expect(await b.submit(tasks.slave, { id: 'slave', groups }).result).toBe('Hello');
});

test.each(['process', 'thread'] as const)('a task that exits its %s fails its evaluator', async (isolation) => {
  const driver = await testDriver({ isolation });
  const [evaluator] = await driver.allocate({ count: 1 });
  const failed = new Promise((resolve) => driver.on('evaluatorFailed', (...args) => resolve(args)));
  const error = await failureOf(evaluator.submit(tasks.exiting, { id: 'quitter' }).result);
  expect(error).toMatchObject({
    code: 'EVALUATOR_FAILED',
    taskId: 'quitter',
    message: expect.stringContaining('exited with code 0'),
  });
  expect(await failed).toMatchObject([{ id: evaluator.id }, { code: 'EVALUATOR_FAILED' }]);
});

test('a task that computes for three liveness timeouts is kept, and a stopped one is detected', async () => {
  const driver = await testDriver({ livenessTimeoutMs: 1500 });
  const [busy, frozen] = await driver.allocate({ count: 2 });
  const spinning = busy.submit(tasks.spinning, { id: 'busy', input: 4500 });
  const stopped = frozen.submit(tasks.sleeping, { id: 'frozen' });
  await stopped.running;
  process.kill(frozen.pid, 'SIGSTOP');
  expect((await failureOf(stopped.result)).message).toContain('no sign of life for 1500 ms');
  expect(await spinning.result).toBe('done');
});
