import type { ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import { expect, onTestFinished, test } from 'vitest';
import { linkedPair } from './memory-link.ts';
import { Session } from './session.ts';

function testSession(handlers = {}) {
  const session = new Session<unknown, unknown>({ message() {}, ...handlers });
  onTestFinished(() => session.close());
  return session;
}

/** A link whose peer reads nothing, and says only what the test does. */
function scriptedLink() {
  const link = { sent: [], send: (messages) => link.sent.push(messages), end() {}, destroy() {} };
  return Object.assign(link, {
    receive: ({ message }) => Object.assign(link, { say: (said) => message(encode(said)) }),
  });
}

test.each([
  ['bytes that do not decode', Uint8Array.of(0xc1)],
  ['a message that is cut short', encode([1, 0, 'hello']).subarray(0, 5)],
  ['a value that is no envelope', encode({ type: 'running' })],
])('%s costs the link, and nothing that was sent is lost', async (_, garbage) => {
  const reasons: ShoalError[] = [];
  const session = testSession({ connection: (connected, reason) => connected || reasons.push(reason) });
  const [near, far] = linkedPair();
  session.attach(near);
  session.send('kept');
  far.send([garbage]);
  await expect.poll(() => reasons, { interval: 1, timeout: 10_000 }).toMatchObject([{ code: 'BAD_FRAME' }]);

  const [next, peer] = linkedPair();
  session.attach(next);
  expect(await new Promise((message) => testSession({ message }).attach(peer))).toBe('kept');
});

test('a new link replays exactly what was not acknowledged', () => {
  const session = testSession();
  const first = scriptedLink();
  session.attach(first);
  for (let number = 1; number <= 10; number++) session.send(number);
  for (let acknowledged = 0; acknowledged <= 9; acknowledged++) {
    const link = scriptedLink();
    session.attach(link);
    expect(link.sent.flat().map((bytes) => decode(bytes)[2])).toEqual(
      [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].slice(acknowledged),
    );
    link.say([0, acknowledged + 1]);
    link.say([0, acknowledged]);
    expect(session.state.unacknowledged.size).toBe(9 - acknowledged);
  }
});

test('messages for a peer that reads nothing are refused at a limit, until it catches up', () => {
  const session = testSession();
  const link = scriptedLink();
  const bytes = new Uint8Array(64 * 2 ** 20);
  const unacknowledged = new Map(Array.from({ length: 32 }, (_, index) => [index + 1, bytes]));
  session.resume({ sent: 32, received: 0, unacknowledged });
  session.attach(link);
  expect(() => session.send('more', true)).toThrow(expect.objectContaining({ code: 'LIMIT_EXCEEDED' }));
  session.send('a result is kept regardless');
  link.say([0, 32]);
  session.send('more', true);
  expect([...session.state.unacknowledged.keys()]).toEqual([33, 34]);
});
