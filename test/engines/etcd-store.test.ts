// Runs inside scripts/testbeds/etcd.
import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { leadWithEtcd } from '../../packages/cluster/src/store/etcd/election.ts';
import { start } from '../support/command.ts';

const URLS = process.env.ETCD_URLS.split(',');
const PIDS = process.env.ETCD_PIDS.split(' ').map(Number);
const MIB = 2 ** 20;

const bytes = (value) => new TextEncoder().encode(String(value));
const etcdctl = (...args) => execFileSync('etcdctl', ['--endpoints', URLS.join(), ...args], { encoding: 'utf8' });
const chunksOf = (prefix) => etcdctl('get', '--prefix', '--keys-only', `${prefix}/log/`).split('\n').filter(Boolean);
const leaderOf = (prefix) => etcdctl('get', '--print-value-only', `${prefix}/leader`).trim();
const contents = (store) =>
  Object.fromEntries(store.entries('').map(([key, value]) => [key, String(Buffer.from(value))]));

async function lead(prefix, options = {}, urls = URLS) {
  const leadership = await leadWithEtcd(urls, { prefix, address: 'here', ...options });
  onTestFinished(leadership.resign);
  return leadership;
}

/** A gateway in front of etcd. `intercept` gets each transaction, and a function that passes it on. */
async function relay(intercept) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const forward = async () => (await fetch(URLS[0] + request.url, { method: 'POST', body })).text();
    const reply = await (request.url.endsWith('txn') ? intercept(forward) : forward());
    if (reply) response.end(reply);
    else response.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return [`http://127.0.0.1:${server.address().port}`];
}

test('one of several masters leads at a time, and each inherits the state', async () => {
  const prefix = randomUUID();
  expect(leaderOf(prefix)).toBe('');
  const turns = await Promise.all(
    ['a', 'b', 'c', 'd'].map(async (address) => {
      const { store, lost, resign } = await lead(prefix, { address });
      const turn = store.entries('').length;
      expect(leaderOf(prefix)).toBe(address);
      void store.write([[address, bytes(turn)]]);
      await resign();
      expect(lost.aborted).toBe(true);
      await expect(store.write([['late', bytes(1)]])).rejects.toMatchObject({ code: 'STORE_FAILED' });
      return turn;
    }),
  );
  expect(turns.sort()).toEqual([0, 1, 2, 3]);
});

test('a standby says what it waits for, and can be called off', async () => {
  const prefix = randomUUID();
  await lead(prefix, { address: 'first:1' });
  const stop = new AbortController();
  const standby = lead(prefix, { signal: stop.signal, onStandby: (reason) => stop.abort(new Error(reason)) });
  await expect(standby).rejects.toThrow('the master at first:1 leads');
});

test('bad URLs and a missing etcd get clear errors', async () => {
  await expect(lead('p', {}, ['127.0.0.1:2379'])).rejects.toThrow('like http://HOST:2379');
  await expect(lead('p', {}, [`${URLS[0]}/elsewhere`])).rejects.toThrow('refused kv/range: 404');
  await expect(lead('p', {}, ['http://127.0.0.1:2'])).rejects.toThrow(/cannot reach etcd.*ECONNREFUSED/);
});

test('holds what a Map would, across changes of leader', async () => {
  const change = fc.tuple(fc.constantFrom('', 'a', 'a/b', 'é\0'), fc.option(fc.string(), { nil: undefined }));
  const property = fc.asyncProperty(fc.array(fc.array(fc.array(change)), { maxLength: 4 }), async (terms) => {
    const [prefix, model] = [randomUUID(), {}];
    for (const writes of [...terms, []]) {
      const { store, resign } = await lead(prefix);
      expect(contents(store)).toEqual(model);
      await Promise.all(
        writes.map((changes) => store.write(changes.map(([k, v]) => [k, v === undefined ? v : bytes(v)]))),
      );
      for (const [key, value] of writes.flat()) model[key] = value;
      await resign();
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 15 });
});

test("takes writes beyond etcd's limits, batches small ones, and drops what is overwritten", async () => {
  const prefix = randomUUID();
  const { store, resign } = await lead(prefix);
  await Promise.all(Array.from({ length: 5000 }, (_, i) => store.write([[`key/${i}`, bytes(i)]])));
  expect(chunksOf(prefix)).toHaveLength(1);
  const values = Array.from({ length: 6 }, () => randomBytes(6 * MIB));
  for (const value of values) await store.write([['large', value]]);
  expect(chunksOf(prefix).length).toBeLessThan(33);
  await expect(store.write([['huge', new Uint8Array(65 * MIB)]])).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  await resign();
  const next = await lead(prefix);
  expect(values[5].equals(next.store.get('large'))).toBe(true);
  expect(next.store.entries('key/')).toHaveLength(5000);
});

test('a leader deposed in the middle of a write leaves none of it', async () => {
  const prefix = randomUUID();
  let countdown = Number.POSITIVE_INFINITY;
  const urls = await relay((forward) => {
    if (--countdown === 0) etcdctl('del', `${prefix}/leader`);
    return forward();
  });
  const { store, lost } = await lead(prefix, {}, urls);
  await store.write([['a', bytes('old')]]);
  countdown = 3;
  await expect(
    store.write([
      ['a', bytes('new')],
      ['b', randomBytes(2 * MIB)],
    ]),
  ).rejects.toThrow('no longer leads');
  expect(lost.aborted).toBe(true);
  expect(() => store.get('a')).toThrow('no longer leads');
  expect(contents((await lead(prefix)).store)).toEqual({ a: 'old' });
  expect(chunksOf(prefix)).toHaveLength(1);
});

test('lost answers and late copies of transactions change nothing', async () => {
  const prefix = randomUUID();
  const sent = [];
  const urls = await relay(async (forward) => {
    const reply = await forward();
    return sent.push(forward) % 2 === 0 && reply;
  });
  const { store, resign } = await lead(prefix, {}, urls);
  for (const value of [1, 2, 3]) await store.write([['a', bytes(value)]]);
  for (const again of sent.toReversed()) await again();
  await store.write([['b', bytes(4)]]);
  await resign();
  expect(contents((await lead(prefix)).store)).toEqual({ a: '3', b: '4' });
});

test('damaged state is refused, and the lead given up', async () => {
  const prefix = randomUUID();
  const { store, resign } = await lead(prefix);
  await store.write([['a', bytes(1)]]);
  await resign();
  etcdctl('del', '--prefix', `${prefix}/log/`);
  await expect(lead(prefix)).rejects.toThrow('1 of its chunks are missing');
  expect(leaderOf(prefix)).toBe('');
});

test.each(['SIGKILL', 'SIGSTOP'])('a standby takes over after %s, with every acknowledged write', async (signal) => {
  const prefix = randomUUID();
  const leader = start(process.execPath, [
    '--import=tsx',
    '--conditions=shoal-source',
    'test/engines/counting-leader.ts',
    prefix,
  ]);
  await leader.says(/saved 20\n/);
  const standby = lead(prefix);
  leader.child.kill(signal);
  const stoppedAt = performance.now();
  const { store, resign } = await standby;
  console.log(`failover after ${signal}: ${Math.round(performance.now() - stoppedAt)} ms`);
  const { count } = contents(store);
  leader.child.kill('SIGCONT');
  const { code, stderr } = await leader.outcome;
  if (signal === 'SIGSTOP') expect(stderr, `it exited with ${code}`).toContain('no longer leads');
  const acknowledged = Number(stderr.match(/\d+(?=\n)/g).at(-1));
  expect([acknowledged, acknowledged + 1]).toContain(Number(count));
  await resign();
  expect(contents((await lead(prefix)).store)).toEqual({ count });
});

test('a leader gives up when etcd has no majority, and the standby waits for its return', async () => {
  const prefix = randomUUID();
  const { store, lost } = await lead(prefix);
  await store.write([['a', bytes(1)]]);
  const events = new EventEmitter();
  const standby = lead(prefix, { onStandby: () => events.emit('standby') });
  await once(events, 'standby');
  for (const pid of PIDS.slice(1)) process.kill(pid, 'SIGSTOP');
  await once(lost, 'abort');
  for (const pid of PIDS.slice(1)) process.kill(pid, 'SIGCONT');
  expect(contents((await standby).store)).toEqual({ a: '1' });
});

// Last, because the killed member stays dead.
test.each(['SIGSTOP', 'SIGKILL'])("goes on after %s of etcd's own leader", async (signal) => {
  const statuses = JSON.parse(etcdctl('endpoint', 'status', '--write-out=json'));
  const { Endpoint } = statuses.find(({ Status }) => Status.leader === Status.header.member_id);
  const pid = PIDS[URLS.indexOf(Endpoint)];
  const urls = [Endpoint, ...URLS.filter((url) => url !== Endpoint)];
  const prefix = randomUUID();
  const first = await lead(prefix, {}, urls);
  await first.store.write([['before', bytes(1)]]);
  process.kill(pid, signal);
  onTestFinished(() => void (signal === 'SIGSTOP' && process.kill(pid, 'SIGCONT')));
  // If etcd's election needs a second round, the lease may run out. The write then fails, and the master leads again.
  const saved = await first.store.write([['after', bytes(2)]]).then(
    () => true,
    () => false,
  );
  console.log(`after ${signal} of a member the master ${first.lost.aborted ? 'had to lead again' : 'kept the lead'}`);
  expect(saved || first.lost.aborted).toBe(true);
  await first.resign();
  const { store } = await lead(prefix, {}, urls);
  expect(contents(store)).toMatchObject(saved ? { before: '1', after: '2' } : { before: '1' });
  await store.write([['again', bytes(3)]]);
  expect(leaderOf(prefix)).toBe('here');
});
