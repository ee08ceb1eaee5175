import { defineClasses, runJob } from 'shoal';
import { expect, test } from 'vitest';
import { accounts, tasks } from './jobs/class-tasks.ts';
import job from './jobs/classes.ts';
import { Money, Undecodable, Unregistered } from './jobs/money.ts';
import { testCluster } from './support/cluster.ts';
import { failureOf, testDriver } from './support/driver.ts';

const EXPECTED = { added: ['$3', '$99'], messages: ['$7'], thrown: [true, true, '$5', '$6'], state: '$44' };

test('classes work everywhere in threads, though no module with tasks imports their definition', async () => {
  const result = await runJob(job, { isolation: 'thread' });
  expect(JSON.parse(JSON.stringify(result))).toEqual({ ...EXPECTED, rounds: [0, 1] });
});

test('and in processes, from a bundle on a cluster, through two restarts of the driver', async () => {
  const { client, addWorker } = await testCluster();
  await addWorker();
  const { id } = await client.submit('test/jobs/classes.ts', { args: ['dies'], restarts: 2 });
  expect(await client.result(id)).toEqual({ ...EXPECTED, rounds: [1], outlasted: ['$1', '$4'] });
});

test('a class that is unknown, or does not decode, fails only what it was part of', async () => {
  const driver = await testDriver({ isolation: 'inline' });
  const [evaluator] = await driver.allocate({ count: 1 });
  const fail = (input: unknown) => failureOf(() => evaluator.submit(tasks.fail, { id: 'a', input } as never).result);
  const data = await driver.load(accounts, [{ spec: new Money(1) }]);
  const stranger = new Unregistered() as never;
  const refusals = [await fail('unregistered'), await fail(stranger), await failureOf(data.run(stranger))];
  for (const { code, message, cause } of [...refusals, await failureOf(driver.store.set('key', stranger))]) {
    expect(code).toBe('NOT_ENCODABLE');
    for (const text of [message, (cause as Error).stack]) expect(text).toMatch(/Unregistered; .* with defineClasses\(/);
  }
  const echo = () => {
    const task = evaluator.submit(tasks.echo, { id: 'a', input: new Money(1) });
    task.send(new Undecodable() as never);
    return task.result;
  };
  for (const { code, message } of [await fail('undecodable'), await fail(new Undecodable()), await failureOf(echo)]) {
    expect([code, message]).toEqual(['BAD_FRAME', expect.stringContaining('class Undecodable threw: not today')]);
  }
});

test('a bad definition is refused, and leaves the others as they are', async () => {
  const entry = { name: 'Other', class: Unregistered, encode: () => 0, decode: () => new Unregistered() };
  const bad = [entry, [null], [{ ...entry, decode: 0 }], [{ ...entry, name: 'Money' }], [{ ...entry, class: Money }]];
  for (const classes of bad) {
    expect((await failureOf(() => defineClasses(import.meta.url, classes as never))).code).toBe('INVALID_ARGUMENT');
  }
  const { store } = await testDriver({ isolation: 'inline' });
  await store.set('key', new Money(1));
  expect(await store.get('key')).toBeInstanceOf(Money);
});
