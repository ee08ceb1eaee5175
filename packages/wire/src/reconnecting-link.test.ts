import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { dial } from './dial.ts';
import { createToken } from './handshake.ts';
import { listen } from './listen.ts';
import { ReconnectingLink } from './reconnecting-link.ts';
import { Session } from './session.ts';

const SILENCE_MS = 100;

/** Two sessions joined through a relay, which can swallow its links without closing them. */
async function relayedSessions() {
  const token = createToken();
  const heard = { near: [], far: [], fate: [] };
  const far = new Session({ message: (message) => heard.far.push(message) });
  far.beat(SILENCE_MS);
  const listener = await listen({ host: '127.0.0.1', port: 0, secure: false }, token, (link) => far.attach(link));
  const sockets: Socket[] = [];
  const relay = createServer((inner) => {
    const outer = connect(listener.address.port, '127.0.0.1');
    for (const socket of [inner, outer]) sockets.push(socket.on('error', () => {}));
    inner.pipe(outer).pipe(inner);
  });
  await new Promise<void>((resolve) => relay.listen(0, '127.0.0.1', resolve));
  const address = { ...listener.address, port: (relay.address() as AddressInfo).port };
  const near = new Session({
    message: (message) => heard.near.push(message),
    connection: (connected) => connected || uplink.reconnect(),
    dismissed: (reason) => heard.fate.push(reason),
  });
  const uplink = new ReconnectingLink({
    connect: (signal) => dial(address, token, { signal }),
    adopt: (link) => near.attach(link),
    giveUp: (error) => heard.fate.push(error.code),
    giveUpAfterMs: 200,
    silenceMs: SILENCE_MS,
  });
  const drop = () => sockets.splice(0).map((socket) => socket.destroy());
  onTestFinished(() => {
    for (const end of [near, far, listener, relay]) end.close();
    uplink.release();
    drop();
  });
  uplink.hold(await dial(address, token));
  return { near, far, heard, relay, drop, swallow: () => sockets.map((socket) => socket.unpipe()) };
}

const soon = (read: () => unknown) => expect.poll(read, { timeout: 30_000, interval: 10 });

test.each(['drop', 'swallow'])('what a link loses to a %s is replayed on the next, once', async (fault) => {
  const ends = await relayedSessions();
  for (const number of [1, 2, 3]) {
    ends[fault]();
    ends.near.send(number);
    ends.far.send(-number);
    await soon(() => Math.min(ends.heard.near.length, ends.heard.far.length)).toBe(number);
  }
  expect(ends.heard).toEqual({ near: [-1, -2, -3], far: [1, 2, 3], fate: [] });
});

test('a silent peer that cannot be dialled either is given up', async () => {
  const { heard, relay, swallow } = await relayedSessions();
  relay.close();
  swallow();
  await soon(() => heard.fate).toEqual(['UNREACHABLE']);
});

test('a session that is dismissed hears why, and closes', async () => {
  const { near, far, heard } = await relayedSessions();
  near.send('hello');
  await soon(() => heard.far).toEqual(['hello']);
  far.dismiss('no longer wanted');
  await soon(() => heard.fate).toEqual(['no longer wanted']);
  expect(near.connected).toBe(false);
});
