// The other side is written out here, so that it stays what version 0.1.0 speaks.
import { createHmac } from 'node:crypto';
import { on, once } from 'node:events';
import { createServer } from 'node:https';
import { connect } from 'node:tls';
import { decode, encode } from 'shoal/codec';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { shoalAt, TOKEN, testClient, testCluster } from './support/cluster.ts';
import { testFolder } from './support/folder.ts';

const sign = (purpose, nonce) => createHmac('sha256', TOKEN).update(`shoal/1 ${purpose} ${nonce}`).digest('hex');
const psk = Buffer.from(sign('tls', ''), 'hex');
const tls = { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256' } as const;

/** A master that proves the token, and adds `moreHeaders` to its answer. */
async function otherMaster(...moreHeaders: string[]) {
  const https = createServer({ ...tls, pskCallback: () => psk });
  onTestFinished(() => void https.close());
  const server = new WebSocketServer({ server: https });
  server.on('headers', (headers, request) => {
    headers.push(`shoal-proof: ${sign('welcome', request.headers['shoal-nonce'])}`, 'shoal-nonce: B', ...moreHeaders);
  });
  server.on('connection', (socket) => socket.on('error', () => {}).send(encode({ id: 'leader' })));
  await once(https.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${https.address().port}`;
}

test('a worker or a command that reaches an older master says so, and ends', async () => {
  const master = await otherMaster();
  const commands = [['jobs'], ['worker', '--dir', testFolder(), '--master-timeout', '3600']];
  for (const { code, stderr } of await Promise.all(commands.map((args) => shoalAt(master, ...args).outcome))) {
    expect(stderr).toContain(`${master} runs an older version of Shoal: it speaks protocol 1`);
    expect(code).toBe(1);
  }
});

test('a client that reaches a newer master says so, and does not wait for another', async () => {
  const client = testClient(await otherMaster('shoal-protocol: 1000'), TOKEN, { connectTimeoutMs: 3_600_000 });
  await expect(client.jobs()).rejects.toMatchObject({
    code: 'VERSION_MISMATCH',
    message: expect.stringContaining('a newer version of Shoal: it speaks protocol 1000'),
  });
});

test('a master of another version does not hide a leader of this one', async () => {
  const { address } = await testCluster();
  expect(await testClient(`${await otherMaster()},${address}`).jobs()).toEqual([]);
});

test('a master answers each call of protocol 1 with the mismatch', async () => {
  const { address } = await testCluster();
  const headers = { 'shoal-identity': 'admin', 'shoal-nonce': 'A', 'shoal-proof': sign('knock', 'A') };
  const [host, port] = address.split(':');
  const pskCallback = () => ({ psk, identity: 'admin' });
  const createConnection = () =>
    connect({ ...tls, host, port: Number(port), pskCallback, checkServerIdentity: () => undefined });
  const socket = new WebSocket('ws://shoal/', { headers, createConnection });
  onTestFinished(() => socket.terminate());
  const messages = on(socket, 'message');
  const next = async () => decode((await messages.next()).value[0]);
  const [[response]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
  socket.send(Buffer.from(sign('answer', response.headers['shoal-nonce'])));
  expect(await next()).toEqual({ id: 'leader' });

  const message = expect.stringMatching(/a newer version of Shoal.*this process speaks protocol 1\./);
  const error = { name: 'ShoalError', message, properties: { code: 'VERSION_MISMATCH' } };
  for (const [index, method] of ['register', 'jobs'].entries()) {
    const [sequence, number] = [index + 1, index + 7];
    socket.send(encode([0, index]));
    socket.send(encode([sequence, index, [[number, method, {}]]]));
    expect(await next()).toEqual([sequence, sequence, [{ type: 'reply', number, error }]]);
  }
});
