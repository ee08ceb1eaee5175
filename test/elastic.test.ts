import { EventEmitter, on } from 'node:events';
import { expect, test } from 'vitest';
import { type Order, operators, tasks } from './jobs/elastic.ts';
import { shoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';

/** Members are named m1, m2 and so on, and each adds its number to a sum. */
async function troupe(options: { size: number; elastic?: { min: number }; root?: string }) {
  const driver = await testDriver();
  driver.on('taskFailed', () => {});
  const groups = [driver.groups.declare('troupe', { ...options, operators })];
  const join = async (id: string) => {
    const [evaluator] = await driver.allocate({ count: 1 });
    const inbox = new EventEmitter();
    const answers = on(inbox, 'answer');
    const task = evaluator.submit(tasks.obeying, { id, groups, onMessage: (answer) => inbox.emit('answer', answer) });
    const answer = async () => (await answers.next()).value[0];
    const kill = () => {
      process.kill(evaluator.pid, 'SIGKILL');
      return failureOf(task.result);
    };
    await task.running;
    return { task, answer, kill };
  };
  const gather = async (...ids: string[]) => {
    const members = [];
    for (const id of ids) members.push(await join(id));
    return members;
  };
  return { join, gather };
}

const answers = (members) => Promise.all(members.map((member) => member.answer()));
const tell = (members, order: Order) => members.map(({ task }) => task.send(order));
const ask = (members, order: Order) => tell(members, order) && answers(members);

test('one task that throws while the others sleep ends the job, with its stack first', async () => {
  const { code, stderr } = await shoal('run', 'test/jobs/throwing.ts', '--quiet');
  expect(code).toBe(1);
  expect(stderr).toMatch(/^ShoalError \[TASK_FAILED\]: .*rank 1 gives up\n\s+at .*throwing\.ts:6/);
});

test('a member that is killed in a call, or before it has connected, is named to the others', async () => {
  for (const connected of [true, false]) {
    const [m1, m2, m3] = await (await troupe({ size: 3 })).gather('m1', 'm2', 'm3');
    await answers([m1, m2, m3]);
    if (connected) expect(await ask([m1, m2, m3], 'sum')).toEqual([6, 6, 6]);
    tell([m1, m2], 'sum');
    await m2.kill();
    tell([m3], 'sum');
    expect(await answers([m1, m3])).toEqual(Array(2).fill('MEMBER_FAILED m2'));
    expect(await ask([m1], 'regroup')).toEqual(['INVALID_ARGUMENT m1']);
  }
});

test('a group starts at min, grows, shrinks, and gives a replacement the rank of its id', async () => {
  const { join, gather } = await troupe({ size: 3, elastic: { min: 2 } });
  const [m1, m2] = await gather('m1', 'm2');
  expect(await answers([m1, m2])).toEqual(Array(2).fill(['m1', 'm2']));
  const m3 = await join('m3');
  expect(await ask([m1, m2], 'await joiners')).toEqual([1, 1]);
  expect(await ask([m1, m2], 'sum')).toEqual([3, 3]);
  tell([m1, m2], 'regroup');
  expect(await answers([m1, m2, m3])).toEqual(Array(3).fill(['m1', 'm2', 'm3']));
  expect(await ask([m1], 'stale')).toEqual([expect.stringMatching(/^STALE_GROUP/)]);

  await m1.kill();
  expect(await ask([m2, m3], 'sum')).toEqual(Array(2).fill('MEMBER_FAILED m1'));
  expect(await ask([m2, m3], 'regroup')).toEqual(Array(2).fill(['m2', 'm3']));
  expect(await ask([m2, m3], 'sum')).toEqual([5, 5]);

  const again = await join('m1');
  await ask([m2, m3], 'await joiners');
  tell([m2, m3], 'regroup');
  expect(await answers([again, m2, m3])).toEqual(Array(3).fill(['m1', 'm2', 'm3']));
  expect(await ask([again, m2, m3], 'sum')).toEqual([6, 6, 6]);
});

test('a second death during a regroup takes the group below min, and all resume together when one joins', async () => {
  const { join, gather } = await troupe({ size: 3, elastic: { min: 2 } });
  const [m1, m2, m3] = await gather('m1', 'm2', 'm3');
  await answers([m1, m2]);
  await ask([m1, m2], 'await joiners');
  tell([m1, m2], 'regroup');
  await answers([m1, m2, m3]);

  await m3.kill();
  tell([m1], 'regroup');
  await m2.kill();
  const m4 = await join('m4');
  expect(await answers([m1, m4])).toEqual(Array(2).fill(['m1', 'm4']));
  expect(await ask([m1, m4], 'sum')).toEqual([5, 5]);

  tell([m4], 'return');
  expect(await ask([m1], 'regroup')).toEqual(['GROUP_ENDED m1']);
});

test('a regroup waits for a lost root', async () => {
  const { join, gather } = await troupe({ size: 2, elastic: { min: 1 }, root: 'm1' });
  const [m2, m1] = await gather('m2', 'm1');
  await answers([m1, m2]);
  await m1.kill();
  tell([m2], 'regroup');
  expect(await answers([m2, await join('m1')])).toEqual(Array(2).fill(['m2', 'm1']));
});
