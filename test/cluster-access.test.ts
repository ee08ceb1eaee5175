import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:https';
import { join } from 'node:path';
import { bundleJob, ClusterClient, LIMITS, startMaster } from 'shoal/cluster';
import { expect, onTestFinished, test } from 'vitest';
import { findEndpoint, parseAddress } from '../packages/cluster/src/protocol/endpoint.ts';
import { MasterLink } from '../packages/cluster/src/protocol/master-link.ts';
import { encode } from '../packages/codec/src/index.ts';
import { dial } from '../packages/wire/src/dial.ts';
import { TOKEN, testClient, testCluster } from './support/cluster.ts';
import { failureOf } from './support/driver.ts';
import { testFolder } from './support/folder.ts';

const JOB = 'test/jobs/cluster.ts';
const http = { listen: '127.0.0.1:0' };
const credentials = {
  alice: 'the secret of alice',
  bob: 'the secret of bob',
  nodes: { secret: 'the secret of the nodes', role: 'worker' },
};
const [ALICE, BOB, NODES] = [
  `alice:${credentials.alice}`,
  `bob:${credentials.bob}`,
  `nodes:${credentials.nodes.secret}`,
];

function restClient(url, token = TOKEN) {
  return async (method, path, body) => {
    const response = await fetch(url + path, {
      method,
      body,
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
    const isJson = response.headers.get('content-type') === 'application/json';
    return { status: response.status, body: await (isJson ? response.json() : response.text()) };
  };
}

test('with no token or a wrong one, nothing can be submitted, killed, uploaded, read or joined', async () => {
  const { address, httpUrl, client, addWorker, folder } = await testCluster({ http, credentials });
  const { id } = await client.submit(JOB);
  const other = await bundleJob('examples/offers.ts');
  expect((await failureOf(() => new ClusterClient({ master: address, token: '' }))).code).toBe('UNAUTHORIZED');
  for (const token of ['not the token at all', `alice:${credentials.bob}`, `nobody:${TOKEN}`, `job/${id}:${TOKEN}`]) {
    const stranger = testClient(address, token);
    const attempts = [stranger.submit('examples/offers.ts'), stranger.kill(id), addWorker({ token })];
    for (const { code } of await Promise.all(attempts.map(failureOf))) expect(code).toBe('UNAUTHORIZED');
  }
  const requests = [
    ['POST', '/v1/jobs', '{}'],
    ['DELETE', `/v1/jobs/${id}`],
    ['PUT', `/v1/bundles/${other.id}`, other.bytes],
    ['GET', '/metrics'],
    ['GET', '/'],
  ];
  for (const token of ['', 'wrong']) {
    for (const request of requests) expect((await restClient(httpUrl, token)(...request)).status).toBe(401);
  }
  expect(await client.jobs()).toMatchObject([{ id, state: 'queued' }]);
  expect(await client.workers()).toEqual([]);
  expect(readdirSync(join(folder, 'master/bundles')).join()).not.toContain(other.id);
});

test('a principal controls only its own jobs, and keeps to its role', async () => {
  const { address, client, addWorker } = await testCluster({ credentials });
  const [alice, bob, nodes] = [ALICE, BOB, NODES].map((token) => testClient(address, token));
  const { id } = await alice.submit(JOB, { args: ['private'], env: { KEY: 'private' } });
  const attempts = [
    bob.kill(id),
    bob.restart(id),
    bob.wait(id),
    bob.job(id),
    bob.logs(id).next(),
    nodes.jobs(),
    addWorker({ token: BOB }),
  ];
  for (const { code } of await Promise.all(attempts.map(failureOf))) expect(code).toBe('UNAUTHORIZED');
  expect(await bob.jobs()).toMatchObject([{ id, principal: 'alice', state: 'queued' }]);
  expect(JSON.stringify([await bob.jobs(), await bob.master(), await bob.metrics()])).not.toMatch(
    /private|secret|the-token/,
  );
  expect((await alice.job(id)).settings.env).toEqual({ KEY: '***' });
  expect((await client.kill(id)).state).toBe('killed');
  await addWorker({ token: NODES });
});

test("a name means the principal's own job, whatever others have called theirs since", async () => {
  const { address } = await testCluster({ credentials });
  const [alice, bob] = [ALICE, BOB].map((token) => testClient(address, token));
  const { id } = await alice.submit(JOB, { name: 'train' });
  await alice.kill('train');
  await bob.submit(JOB, { name: 'train' });
  expect((await alice.job('train')).id).toBe(id);
});

test('no two job ids differ only in case, because each names a folder', async () => {
  const { address, client } = await testCluster();
  const { settings } = await client.job((await client.submit(JOB)).id);
  const patience = { connectTimeoutMs: 30_000, reconnectTimeoutMs: 0 };
  const link = new MasterLink(findEndpoint({ master: address, token: TOKEN }), patience);
  onTestFinished(() => link.close());
  await link.call('submit', { id: 'twin', settings: { ...settings, name: 'first' } });
  const twin = { id: 'Twin', settings: { ...settings, name: 'second' } };
  const boot = { token: TOKEN, driver: { host: '127.0.0.1', port: 1, secure: false }, livenessTimeoutMs: 1000 };
  const calls = {
    submit: twin,
    restart: { id: 'tWin', job: 'cluster' },
    subscribe: { ...twin, boot, isolation: 'process', failoverMs: 0, subscribedBefore: false, running: [] },
  };
  for (const [method, params] of Object.entries(calls)) {
    expect(await failureOf(link.call(method, params)), method).toMatchObject({
      code: 'INVALID_ARGUMENT',
      message: expect.stringMatching(/^id: .*lower-case/),
    });
  }
  expect(await client.jobs()).toMatchObject([{ state: 'queued' }, { id: 'twin' }]);
});

test('a bad message costs only its own link', async () => {
  const { address, client } = await testCluster();
  const waiting = client.wait((await client.submit(JOB)).id);
  const messages = [
    Buffer.from([0xc1]),
    encode('hello'),
    encode([1, 0, 7]),
    encode([1, 0, [[1, 'constructor', {}]]]),
    encode([1, 0, [null]]),
    Buffer.alloc(LIMITS.messageBytes + 1),
  ];
  for (const message of messages) {
    const link = await dial(parseAddress(address), TOKEN, { identity: 'admin' });
    link.send([message]);
    await new Promise((close) => link.receive({ message() {}, close }));
  }
  await client.kill('cluster');
  expect((await waiting).job.state).toBe('killed');
});

test('a peer gives up on a master that keeps rejecting it, and not on one that keeps restarting', async () => {
  const { address, client, restartMaster } = await testCluster();
  const waiting = client.wait((await client.submit(JOB)).id);
  for (let restart = 0; restart < 22; restart++) {
    await restartMaster();
    await client.jobs();
  }
  await client.kill('cluster');
  expect((await waiting).job.state).toBe('killed');
  const patience = { connectTimeoutMs: 30_000, reconnectTimeoutMs: 30_000 };
  const link = new MasterLink(findEndpoint({ master: address, token: TOKEN }), patience);
  expect((await failureOf(link.call('fromAnotherVersion', {}))).message).toMatch(/keeps closing the link/);
});

test('the REST API runs a job, and says what is wrong with a request', async () => {
  const { httpUrl, addWorker } = await testCluster({ http });
  const rest = restClient(httpUrl);
  const { id: bundle, bytes } = await bundleJob(JOB);
  const settings = { name: 'a/b "c"', bundle, args: ['surroundings', 'x'] };
  const submit = (changes) => rest('POST', '/v1/jobs', JSON.stringify({ ...settings, ...changes }));
  const path = `/v1/jobs/${encodeURIComponent(settings.name)}`;
  const steps = [
    [() => submit(), 404],
    [() => rest('PUT', `/v1/bundles/${bundle}`, 'other bytes'), 400],
    [() => rest('PUT', `/v1/bundles/${bundle}`, bytes), 200],
    [() => rest('POST', '/v1/jobs', '{'), 400],
    [() => submit({ restart: 1 }), 400],
    [() => submit({ name: 'two\nlines' }), 400],
    [() => submit({ env: { SHOAL_BUNDLE: '/' } }), 400],
    [() => submit({ args: ['x'.repeat(LIMITS.bodyBytes)] }), 413],
    [() => rest('GET', '/v1/jobs/%'), 400],
    [() => rest('GET', '/v1/metrics?tier=all'), 400],
    [() => rest('GET', '/v2'), 404],
    [() => submit(), 201],
    [() => submit(), 409],
    [() => rest('POST', `${path}/restart`), 201],
  ];
  for (const [step, status] of steps) expect((await step()).status, String(step)).toBe(status);
  expect((await rest('GET', '/metrics')).body).toMatch(/^shoal_job_used_cpus\{.*name="a\/b \\"c\\"".*\} 0$/m);
  await addWorker();
  expect((await rest('GET', `${path}/result`)).body).toMatchObject({
    job: { state: 'succeeded' },
    result: { args: ['x'] },
  });
  expect((await rest('GET', `${path}/logs`)).body).toMatchObject({
    lines: expect.arrayContaining([expect.objectContaining({ source: 'driver', text: 'hello from the driver' })]),
    complete: true,
  });
  expect((await rest('GET', '/v1/jobs')).body.map(({ state }) => state)).toEqual(['killed', 'succeeded']);
  expect((await rest('GET', '/v1/workers')).body).toHaveLength(1);
});

test('the REST API leaves loopback only with a certificate', async () => {
  const state = testFolder();
  const refusal = await failureOf(startMaster({ state, listen: '127.0.0.1:0', http: { listen: '0.0.0.0:0' } }));
  expect(refusal.message).toMatch(/needs a certificate/);

  const request =
    'req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=t -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', request.split(' '), { cwd: state, stdio: 'ignore' });
  const [cert, key] = ['cert', 'key'].map((name) => readFileSync(join(state, name), 'utf8'));
  const { httpUrl } = await testCluster({ state, http: { ...http, cert, key } });
  const headers = { authorization: `Bearer ${TOKEN}` };
  const [response] = await once(get(`${httpUrl}/v1/master`, { ca: cert, headers }), 'response');
  expect(response.resume().statusCode).toBe(200);
});
