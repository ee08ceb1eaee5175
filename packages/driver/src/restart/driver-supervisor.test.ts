import { deferred, ShoalError } from '@shoal/base';
import { MemoryStore } from '@shoal/base/store';
import { awaitGreeting, createToken, listen } from '@shoal/wire';
import { expect, onTestFinished, test } from 'vitest';
import { DriverSupervisor } from './driver-supervisor.ts';
import { SupervisorClient } from './supervisor-client.ts';

const EXIT = { reason: 'was killed by SIGKILL', clean: false };

/** A supervisor on a real socket, with a provider that only takes notes. */
async function keeping() {
  const store = new MemoryStore();
  const token = createToken();
  const notes = [];
  const runtime = {
    async open(context) {
      rig.exit = context.exit;
      return {
        launch: async (ids) => void notes.push(ids),
        redirect: ({ attempt }) => notes.push(attempt),
        close: async () => {},
      };
    },
  };
  const newSupervisor = () =>
    new DriverSupervisor({ store, prefix: 'jobs/7/', runtime, output() {}, livenessTimeoutMs: 10_000 });
  const listener = await listen({ host: '127.0.0.1', port: 0, secure: false }, token, (link) =>
    awaitGreeting(link, (greeting) => rig.supervisor.accept(link, greeting)),
  );
  const clientFor = (pass) => {
    const lost = deferred<string>();
    const supervisor = { addresses: [listener.address], token, giveUpAfterMs: 30_000 };
    const boot = { ...pass, jobId: '7', livenessTimeoutMs: 10_000, supervisor };
    const client = new SupervisorClient(boot, { interrupt() {}, lost: lost.resolve });
    const save = (key: string, byte: number) => {
      client.journal.touch({ changes: () => [[key, Uint8Array.of(byte)]] });
      return new Promise<void>((resolve) => client.journal.after(resolve));
    };
    return { client, save, lost: lost.promise };
  };
  const nextDriver = async () => {
    const pass = await rig.supervisor.nextDriver();
    const driver = clientFor(pass);
    await driver.client.connect();
    await driver.client.open({ boot: { attempt: pass.attempt }, isolation: 'process' });
    const exits = [];
    driver.client.hearExits((id) => exits.push(id));
    const state = Object.fromEntries([...driver.client.state].map(([key, [byte]]) => [key, byte]));
    return { ...driver, pass, exits, state };
  };
  const rig = { supervisor: newSupervisor(), exit: undefined, newSupervisor, clientFor, nextDriver, store, notes };
  onTestFinished(async () => {
    await rig.supervisor.close();
    listener.close();
    await store.close();
  });
  return rig;
}

test('an older driver is refused, and nothing that it writes from then on counts', async () => {
  const rig = await keeping();
  const old = await rig.nextDriver();
  await old.save('a', 1);
  let acknowledged = false;
  old.save('a', 2).then(() => {
    acknowledged = true;
  });
  const next = await rig.nextDriver();
  expect(next.pass).toEqual({ attempt: 1, token: old.pass.token });
  expect(await old.lost).toBe('a newer driver has taken over');
  const straggler = rig.clientFor(old.pass);
  straggler.client.connect();
  expect(await straggler.lost).toBe('a newer driver has taken over');
  expect({ state: next.state, acknowledged }).toEqual({ state: { a: 1 }, acknowledged: false });
});

test('an exit is told to every driver until one has recorded it', async () => {
  const rig = await keeping();
  await (await rig.nextDriver()).client.launch(['e1'], { count: 1 });
  rig.exit('e1', EXIT);
  expect((await rig.nextDriver()).exits).toEqual(['e1']);
  const third = await rig.nextDriver();
  expect(third.exits).toEqual(['e1']);
  third.client.forget('e1');
  await third.save('a', 1);
  expect((await rig.nextDriver()).exits).toEqual([]);
});

test('a driver carries on with a supervisor that has restarted', async () => {
  const rig = await keeping();
  const { client, save } = await rig.nextDriver();
  await save('a', 1);
  rig.supervisor.detach();
  rig.supervisor = rig.newSupervisor();
  await Promise.all([save('b', 2), client.launch(['e1'], { count: 1 })]);
  expect(rig.notes).toEqual([0, 0, ['e1']]);
  expect((await rig.nextDriver()).state).toEqual({ a: 1, b: 2 });
  expect(rig.store.entries('').filter(([key]) => !key.startsWith('jobs/7/'))).toEqual([]);
});

test('the outcome outlives the supervisor', async () => {
  const rig = await keeping();
  await (await rig.nextDriver()).client.report({ json: '42' });
  const successor = rig.newSupervisor();
  expect([successor.ended, await successor.outcome]).toEqual([true, { json: '42' }]);
});

test('a store that fails ends the job and its driver', async () => {
  const rig = await keeping();
  const { save, lost } = await rig.nextDriver();
  await save('a', 1);
  rig.store.write = () => Promise.reject(new ShoalError('STORE_FAILED', 'the disk is full'));
  save('a', 2);
  expect(await rig.supervisor.outcome).toMatchObject({ error: { properties: { code: 'STORE_FAILED' } } });
  expect(await lost).toBe('the job has failed');
});
