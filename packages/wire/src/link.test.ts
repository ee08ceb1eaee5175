import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { dial, dialAny } from './dial.ts';
import { createToken, NONCE_HEADER, PROOF_HEADER, sign } from './handshake.ts';
import type { Link } from './link.ts';
import { listen } from './listen.ts';

const token = createToken();

async function echoListener(secure: boolean) {
  const accepted: Link[] = [];
  const listener = await listen({ host: '127.0.0.1', port: 0, secure }, token, (link) => {
    accepted.push(link);
    link.receive({ message: (bytes) => link.send([bytes]), close() {} });
  });
  onTestFinished(listener.close);
  return { ...listener, accepted };
}

function echoed(link: Link, text: string): Promise<string> {
  link.send([Buffer.from(text)]);
  return new Promise((resolve, close) => link.receive({ message: (bytes) => resolve(String(bytes)), close }));
}

describe.each([false, true])('with TLS %s', (secure) => {
  test("another job's token is refused, and garbage costs only its own connection", async () => {
    const { address, accepted } = await echoListener(secure);
    await expect(dial(address, createToken())).rejects.toMatchObject({ code: 'UNAUTHORIZED' });
    for (const garbage of [Buffer.alloc(100, 0xc1), 'GET / HTTP/1.1\r\nHost: x\r\n\r\n']) {
      const socket = connect(address).on('error', () => {});
      socket.resume().write(garbage);
      await new Promise((resolve) => socket.on('close', resolve));
    }
    expect(accepted).toEqual([]);
    expect(await echoed(await dial(address, token), 'still here')).toBe('still here');
  });

  test('messages of the lengths at which a frame changes its form go both ways', async () => {
    const link = await dial((await echoListener(secure)).address, token);
    for (const length of [0, 1, 125, 126, 255, 256, 65_535, 65_536]) {
      const text = 'abcdefg'.repeat(length).slice(0, length);
      expect(await echoed(link, text)).toBe(text);
    }
  });

  test.each([false, true])('last messages arrive though a write to their sender fails, data link %s', async (data) => {
    const { address, accepted } = await echoListener(secure);
    const link = await dial(address, token, { carriesData: data });
    await echoed(link, 'ready');
    const heard: string[] = [];
    const closed = new Promise((close) => link.receive({ message: (bytes) => heard.push(String(bytes)), close }));
    accepted[0].receive({ message() {}, close() {} });
    link.send([Buffer.from('unread, so that closing resets the connection')]);
    // TLS completes that write, and no socket is read meanwhile.
    await nextTurn();
    accepted[0].send([Buffer.from('last'), Buffer.from('words')]);
    accepted[0].destroy();
    const written = new Promise<void>((resolve) => link.send([Buffer.from('too late')], resolve));
    await Promise.all([closed, written]);
    expect(heard).toEqual(['last', 'words']);
  });

  test('of several addresses, the one that proves the token is kept', async () => {
    const stranger = await listen({ host: '127.0.0.1', port: 0, secure }, createToken(), () => {});
    const { address } = await echoListener(secure);
    expect((await dialAny([stranger.address, address], token)).address).toEqual(address);
    stranger.close();
    await expect(dialAny([stranger.address], token)).rejects.toMatchObject({
      code: 'UNREACHABLE',
      message: expect.stringContaining(`127.0.0.1:${stranger.address.port}`),
    });
  });
});

test('a recorded first message does not let anyone in', async () => {
  const { address, accepted } = await echoListener(false);
  const headers = { [NONCE_HEADER]: 'seen', [PROOF_HEADER]: sign(token, 'knock', 'seen') };
  const replay = new WebSocket(`ws://127.0.0.1:${address.port}`, { headers });
  await once(replay, 'open');
  replay.send(sign(token, 'answer', 'an earlier challenge'));
  await once(replay, 'close');
  expect(accepted).toEqual([]);
});

test('a listener that does not know the token learns nothing and is refused', async () => {
  const impostor = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => impostor.close());
  await once(impostor, 'listening');
  const request = once(impostor, 'connection');
  await expect(dial({ host: '127.0.0.1', port: impostor.address().port, secure: false }, token)).rejects.toMatchObject({
    code: 'UNAUTHORIZED',
  });
  expect((await request)[1].rawHeaders.join()).not.toContain(token);
});

// Node cannot make a certificate by itself.
const flags = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -'.split(' ');
const { stdout: pem, status } = spawnSync('openssl', flags);

test.runIf(status === 0)('a listener that offers a certificate instead of the key is refused', async () => {
  const impostor = createHttpsServer({ key: pem, cert: pem }).listen(0, '127.0.0.1');
  onTestFinished(() => void impostor.close());
  await once(impostor, 'listening');
  await expect(dial({ host: '127.0.0.1', port: impostor.address().port, secure: true }, token)).rejects.toMatchObject({
    code: 'UNREACHABLE',
    message: expect.stringContaining('certificate'),
  });
});

test.each([
  ['plain text', Buffer.from('HTTP/1.1 503 Busy\r\n\r\n')],
  ['an internal_error alert', Buffer.from([21, 3, 3, 0, 2, 2, 80])],
  ['a damaged record', Buffer.from([22, 3, 3, 0, 4, 99, 0, 0, 0])],
  ['nothing', Buffer.alloc(0)],
])('a TLS handshake that is answered with %s is not taken for a wrong token', async (_, answer) => {
  const server = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end(answer)));
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await expect(dial({ host: '127.0.0.1', port: server.address().port, secure: true }, token)).rejects.toMatchObject({
    code: 'UNREACHABLE',
  });
});
