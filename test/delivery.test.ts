import { describe, expect, test } from 'vitest';
import { operators, tasks } from './jobs/delivery.ts';
import { failureOf, testDriver } from './support/driver.ts';

async function startMembers(
  task,
  input,
  { size = 2, isolation = 'process', sharedMemory = false, ...declaration } = {},
) {
  const driver = await testDriver({ isolation, livenessTimeoutMs: 2000, tuning: { sharedMemory } });
  const groups = [driver.groups.declare('group', { size, operators, ...declaration })];
  const evaluators = await driver.allocate({ count: size });
  return evaluators.map((evaluator, rank) => evaluator.submit(task, { id: 'abc'[rank], groups, input }));
}

const results = (members) => Promise.all(members.map(({ result }) => result));
const linkBetween = (one: string, other: string) =>
  expect.stringMatching(`the link between (${one} and ${other}|${other} and ${one}) broke`);

describe('a link that loses the last value', () => {
  test.each(['broadcast', 'channel'])('of a %s fails both its ends', async (operator) => {
    const members = await startMembers(tasks.lastValueLost, { operator, loser: 'a' });
    const failures = await Promise.all(members.map(({ result }) => failureOf(result)));
    expect(failures).toMatchObject(Array(2).fill({ code: 'GROUP_BROKEN', message: linkBetween('a', 'b') }));
  });

  test.each(['broadcast', 'channel'])('of a %s cannot lose it in shared memory', async (operator) => {
    const members = await startMembers(tasks.lastValueLost, { operator, loser: 'a' }, { sharedMemory: true });
    expect(await members[1].result).toBe('value');
  });

  test('that a member relays fails that member too', async () => {
    const [root, ...ends] = await startMembers(tasks.lastValueLost, { operator: 'broadcast', loser: 'b' }, { size: 3 });
    root.result.catch(() => {});
    const failures = await Promise.all(ends.map(({ result }) => failureOf(result)));
    expect(failures).toMatchObject(Array(2).fill({ code: 'GROUP_BROKEN', message: linkBetween('[ac]', 'b') }));
  });

  test('before a regroup fails the next call at both ends', async () => {
    const [a, b] = await results(await startMembers(tasks.lostBeforeRegroup, undefined, { elastic: { min: 2 } }));
    expect([a.code, b.code]).toEqual(['STALE_GROUP', 'STALE_GROUP']);
    expect(a.message).toEqual(linkBetween('a', 'b'));
  });
});

describe.each(['channel', 'broadcast', 'gather'])('a regroup in the middle of a %s', (operator) => {
  const options = { isolation: 'inline', elastic: { min: 2 }, root: operator === 'gather' ? 'b' : 'a' };

  test('fails the call that would skip values, once', async () => {
    const [, seen] = await results(await startMembers(tasks.regroupEarly, { operator, taken: 1 }, options));
    const error = expect.stringMatching(/^STALE_GROUP .*dropped 2 values that a had sent and b had not received/);
    expect(seen).toEqual([1, error, 4]);
  });

  test('fails nothing if all were received', async () => {
    const [, seen] = await results(await startMembers(tasks.regroupEarly, { operator, taken: 3 }, options));
    expect(seen).toEqual([1, 2, 3, 4]);
  });
});

describe('a send that goes on in the background', () => {
  test.each([
    ['timeoutMs', 'TIMEOUT', {}],
    ['group', 'TIMEOUT', { timeoutMs: 500 }],
    ['signal', 'ABORTED', {}],
  ])('and is never taken ends by its %s', async (how, code, declaration) => {
    const [a, b] = await startMembers(tasks.neverTaken, how, { isolation: 'inline', ...declaration });
    expect(await failureOf(a.result)).toMatchObject({ code, operator: 'channel', round: 0 });
    b.close();
    expect(await b.result).toBe('closed');
  });

  test('is still delivered to a waiting receiver after its signal has aborted', async () => {
    const members = await startMembers(tasks.takenLate, undefined, { isolation: 'inline' });
    expect(await results(members)).toEqual([undefined, 3 * 2 ** 20]);
  });
});
