import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { broadcast, defineJob, defineTasks, local, runJob, ShoalError } from 'shoal';
import { describe, expect, test } from 'vitest';
import { greeting, tasks } from './jobs/staging.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { expectGone } from './support/processes.ts';

const silent = { info() {}, warn() {} };

describe.each(['process', 'thread', 'inline'] as const)('under %s', (isolation) => {
  test('messages go both ways in order, and values keep their types', async () => {
    const driver = await testDriver({ isolation });
    const [evaluator] = await driver.allocate({ count: 1 });
    const heard: number[] = [];
    const task = evaluator.submit(tasks.doubling, {
      id: 'double',
      input: 100,
      onMessage: (value) => heard.push(value),
    });
    for (let value = 0; value < 100; value++) task.send(value);
    await task.result;
    expect(heard).toEqual(Array.from({ length: 100 }, (_, value) => 2 * value));

    const input = new Map<unknown, unknown>([
      [1n, new Float32Array([-0, Number.NaN])],
      [new Date(5), new Set([undefined])],
    ]);
    expect(await evaluator.submit(tasks.echo, { id: 'echo', input }).result).toEqual(input);
    const error = await failureOf(evaluator.submit(tasks.unencodable, { id: 'odd' }).result);
    expect(error).toMatchObject({ code: 'NOT_ENCODABLE', message: expect.stringContaining('rows[0].owner') });
  });

  test('a closed task returns its state, or is killed after the grace time', async () => {
    const driver = await testDriver({ isolation });
    const [evaluator] = await driver.allocate({ count: 1 });
    const resumable = evaluator.submit(tasks.resumable, { id: 'work', input: 41, onMessage: () => resumable.close() });
    expect(await resumable.result).toBe(42);

    const deaf = evaluator.submit(tasks.sleeping, { id: 'deaf' });
    await deaf.running;
    deaf.close({ graceMs: 20 });
    expect(await failureOf(deaf.result)).toMatchObject({
      code: 'TASK_CLOSED',
      message: expect.stringContaining('within 20 ms'),
    });
    expect(await failureOf(() => evaluator.submit(tasks.echo, { id: 'next' }))).toMatchObject({
      code: 'EVALUATOR_FAILED',
    });
    await driver.idle();
  });

  test('spawn returns results by rank, and releases its evaluators also when it fails', async () => {
    const driver = await testDriver({ isolation });
    expect(await driver.spawn(tasks.echo, { count: 3, input: (rank) => rank * 10 })).toEqual([0, 10, 20]);
    const late = await failureOf(driver.spawn(tasks.sleeping, { count: 2, timeoutMs: 50 }));
    expect(late.code).toBe('TIMEOUT');
    const failed = await failureOf(driver.spawn(tasks.throwing, { count: 2, input: () => 'no' }));
    expect(failed.code).toBe('TASK_FAILED');
    await driver.idle();
  });
});

test.each(['process', 'thread'] as const)(
  'under %s, output is labelled, and a stray throw is a crash',
  async (isolation) => {
    const driver = await testDriver({ isolation });
    const [evaluator] = await driver.allocate({ count: 1 });
    await evaluator.submit(tasks.printing, { id: 'printer' }).result;
    const error = await failureOf(evaluator.submit(tasks.throwingLater, { id: 'stray' }).result);
    expect(error).toMatchObject({ code: 'EVALUATOR_FAILED', cause: { message: 'from a timer' } });
    await expect
      .poll(() => driver.log)
      .toEqual(['one', 'two\u2028too', 'hi', 'unfinished'].map((line) => `[printer] ${line}`));
  },
);

test.each(['process', 'thread'] as const)(
  'under %s, a busy driver still hears why an evaluator crashed',
  async (isolation) => {
    const driver = await testDriver({ isolation });
    const [evaluator] = await driver.allocate({ count: 1 });
    await evaluator.submit(tasks.echo, { id: 'first', input: 1 }).result;
    const { result } = evaluator.submit(tasks.throwingLater, { id: 'stray' });
    await nextTurn();
    // Its next act is then an overdue acknowledgement, to a socket that has closed.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    expect(await failureOf(result)).toMatchObject({ code: 'EVALUATOR_FAILED', cause: { message: 'from a timer' } });
  },
);

test('memoryMb bounds the heap', async () => {
  const driver = await testDriver();
  const [evaluator] = await driver.allocate({ count: 1, memoryMb: 32 });
  expect((await failureOf(evaluator.submit(tasks.hoarding, { id: 'hoarder' }).result)).message).toContain(
    'out of memory',
  );
});

test('local locations are taken in turn, and requests are matched against them', async () => {
  const driver = await testDriver({
    isolation: 'inline',
    runtime: local({ locations: ['dc1/r1', '/dc1/r2/', '/dc10/r1'] }),
  });
  const locationsFor = async (request) => (await driver.allocate(request)).map(({ location }) => location);
  expect(await locationsFor({ count: 3 })).toEqual(['/dc1/r1', '/dc1/r2', '/dc10/r1']);
  expect(await locationsFor({ count: 3, locations: ['/dc1/*'] })).toEqual(['/dc1/r1', '/dc1/r2', '/dc1/r1']);
  expect(await failureOf(driver.allocate({ count: 1, locations: ['/dc2'] }))).toMatchObject({
    code: 'UNPLACEABLE',
    message: expect.stringContaining('/dc10/r1'),
  });
});

test('an aborted allocation leaves nothing behind', async () => {
  const driver = await testDriver();
  const aborter = new AbortController();
  const allocation = driver.allocate({ count: 20, signal: aborter.signal });
  aborter.abort();
  expect((await failureOf(allocation)).code).toBe('ABORTED');
  await driver.idle();
  await driver.close();
  expect((await failureOf(driver.allocate({ count: 1 }))).code).toBe('DRIVER_CLOSED');
});

test('each mistake in a submission is refused by name, and changes nothing', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const groups = [driver.groups.declare('pair', { size: 2, operators: greeting, root: 'master' })];
  const [a, b, c] = await driver.allocate({ count: 3 });
  const slave = a.submit(tasks.slave, { id: 'slave', groups });
  const expectRefusal = async (code: string, text: string, action: () => unknown) => {
    const error = await failureOf(action);
    expect(error).toBeInstanceOf(ShoalError);
    expect(error).toMatchObject({ code, message: expect.stringContaining(text) });
  };

  await expectRefusal('EVALUATOR_BUSY', 'still running slave', () => a.submit(tasks.master, { id: 'master', groups }));
  await expectRefusal('DUPLICATE_TASK', 'slave is running already', () => b.submit(tasks.slave, { id: 'slave' }));
  await expectRefusal('ROOT_MISSING', 'its root master', () => b.submit(tasks.master, { id: 'mastre', groups }));
  await expectRefusal('NOT_ENCODABLE', 'cannot encode a function', () =>
    b.submit(tasks.echo, { id: 'master', groups, input: () => {} }),
  );
  await expectRefusal('INVALID_ARGUMENT', 'defineTasks', () => b.submit(() => {}, { id: 'closure' }));
  await expectRefusal('INVALID_ARGUMENT', "task's id", () => b.submit(tasks.echo, {}));
  await expectRefusal('INVALID_ARGUMENT', 'groups must be', () => b.submit(tasks.echo, { id: 'x', groups: ['pair'] }));
  await expectRefusal('INVALID_ARGUMENT', 'declared already', () =>
    driver.groups.declare('pair', { size: 1, operators: {} }),
  );
  await expectRefusal('INVALID_ARGUMENT', 'size must be', () => driver.groups.declare('g', { size: 0, operators: {} }));
  await expectRefusal('INVALID_ARGUMENT', 'operators.x', () =>
    driver.groups.declare('g', { size: 1, operators: { x: broadcast } }),
  );
  await expectRefusal('INVALID_ARGUMENT', 'key of roots', () =>
    driver.groups.declare('g', { size: 1, operators: greeting, roots: { greting: 'a' } }),
  );
  await expectRefusal('INVALID_ARGUMENT', 'count must be', () => driver.allocate({ count: 1.5 }));
  await expectRefusal('INVALID_ARGUMENT', 'taskRunning', () => driver.on('taskRuning', () => {}));

  b.submit(tasks.master, { id: 'master', groups });
  await expectRefusal('GROUP_FULL', 'slave and master', () => c.submit(tasks.slave, { id: 'third', groups }));
  expect(await slave.result).toBe('Hello');
});

test('a member that is not the root cannot send', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const error = await failureOf(driver.spawn(tasks.master, { count: 2, operators: greeting }));
  expect(error).toMatchObject({
    code: 'NOT_ROOT',
    group: 'master',
    operator: 'greeting',
    round: 0,
    taskId: 'master-1',
  });
  expect(error.message).toContain('only the root, master-0');
});

test('tasks that an evaluator cannot import say why', async () => {
  const driver = await testDriver();
  const [evaluator] = await driver.allocate({ count: 1 });
  const inTestFile = defineTasks(import.meta.url, { here: () => 1 });
  const error = await failureOf(evaluator.submit(inTestFile.here, { id: 'here' }).result);
  expect(error.code).toBe('BAD_JOB');
  expect(error.message).toContain('Tasks cannot live in a test file');

  const empty = pathToFileURL(`${testFolder({ 'empty.mjs': '' })}/empty.mjs`).href;
  const elsewhere = defineTasks(empty, { absent: () => 1 });
  expect((await failureOf(evaluator.submit(elsewhere.absent, { id: 'absent' }).result)).message).toContain(
    'defined no task "absent"',
  );
});

describe('a job', () => {
  test('waits for the tasks that main left running', async () => {
    const completed: string[] = [];
    const job = defineJob(async (driver) => {
      const [evaluator] = await driver.allocate({ count: 1 });
      driver.on('taskCompleted', ({ id }) => {
        if (completed.push(id) < 3) evaluator.submit(tasks.echo, { id: `${id}+` });
      });
      evaluator.submit(tasks.spinning, { id: 'a', input: 30 });
      return driver.args;
    });
    expect(await runJob(job, { args: ['x'] })).toEqual(['x']);
    expect(completed).toEqual(['a', 'a+', 'a++']);
  });

  test('fails with a failure that nobody handles, and ends its other tasks', async () => {
    const pids: number[] = [];
    const job = defineJob(async (driver) => {
      const [a, b] = await driver.allocate({ count: 2 });
      pids.push(a.pid, b.pid);
      b.submit(tasks.throwing, { id: 'thrower', input: 'first cause' });
      await a.submit(tasks.sleeping, { id: 'sleeper' }).result;
    });
    expect((await failureOf(runJob(job))).message).toBe('thrower failed: first cause');
    await expectGone(pids, 100);
  });

  test('fails when a listener throws', async () => {
    const job = defineJob(async (driver) => {
      driver.on('evaluatorAllocated', async () => Promise.reject(new Error('in a listener')));
      await driver.allocate({ count: 1 });
      await driver.idle();
    });
    expect((await failureOf(runJob(job, { isolation: 'inline' }))).message).toBe('in a listener');
  });

  test('fails when main returns with a group half full', async () => {
    const job = defineJob(async (driver) => {
      const groups = [driver.groups.declare('Half', { size: 2, operators: greeting })];
      const [evaluator] = await driver.allocate({ count: 1 });
      evaluator.submit(tasks.master, { id: 'lonely', groups });
    });
    const error = await failureOf(runJob(job, { stallMs: 200, logger: silent }));
    expect(error).toMatchObject({ code: 'JOB_STUCK', message: expect.stringContaining('Half has 1 of the 2 members') });
  });

  test('says so when idle() waits for evaluators that nobody closes', async () => {
    const driver = await testDriver({ isolation: 'inline', stallMs: 100 });
    const [evaluator] = await driver.allocate({ count: 1 });
    const idle = driver.idle();
    await expect.poll(() => driver.log.join(), { timeout: 10_000 }).toContain(`idle() waits for ${evaluator.id}`);
    evaluator.close();
    await idle;
  });
});

test('an input that no message could carry is refused, and leaves its evaluator free', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const [evaluator] = await driver.allocate({ count: 1 });
  const refusal = await failureOf(() => evaluator.submit(tasks.echo, { id: 'a', input: new Uint8Array(2 ** 30 - 64) }));
  expect(refusal.code).toBe('NOT_ENCODABLE');
  expect(await evaluator.submit(tasks.echo, { id: 'a', input: 1 }).result).toBe(1);
});
