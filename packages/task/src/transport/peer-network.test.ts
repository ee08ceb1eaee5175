import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createToken } from '@shoal/wire';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DEFAULT_TUNING } from '../tuning.ts';
import { FrameHead } from './frame.ts';
import { PeerNetwork } from './peer-network.ts';

const token = createToken();
const TEXT = 'a string that is known';

/** An evaluator of a job that spans hosts. `heard` is its first frame's text, or why it lost a link. */
function evaluator(evaluatorId, options) {
  let network: PeerNetwork;
  const heard = new Promise((resolve) => {
    network = new PeerNetwork({
      evaluatorId,
      machine: evaluatorId,
      token,
      tuning: DEFAULT_TUNING,
      livenessTimeoutMs: 60_000,
      driver: { host: '127.0.0.1', port: 1, secure: true },
      sink: { frame: ({ bytes }) => resolve(Buffer.from(bytes).toString()) },
      onLinkLost: (_, reason) => resolve(reason),
      onLinkSilent() {},
      ...options,
    });
  });
  onTestFinished(() => network.close());
  return { network, heard };
}

/** Sends the text through a relay that keeps what passes. */
async function sendThroughRelay(plaintext, senderToken) {
  const receiver = evaluator('receiver', { plaintext });
  const { address } = await receiver.network.listen('127.0.0.1');
  const passed = [];
  const relay = createServer((near) => {
    const far = connect(address.port, '127.0.0.1').on('error', () => {});
    near.on('error', () => {}).on('data', (chunk) => passed.push(chunk));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());

  const sender = evaluator('sender', { plaintext, token: senderToken });
  const relayed = { ...address, host: '127.0.0.1', port: relay.address().port };
  const pipe = sender.network.pipeTo({ evaluatorId: 'receiver', machine: 'receiver', location: '/', address: relayed });
  pipe.wait({ resume: () => pipe.successor.write(new FrameHead(), Buffer.from(TEXT), false) });
  const outcome = await Promise.race([receiver.heard, sender.heard]);
  return { outcome, passed: Buffer.concat(passed) };
}

describe.each([false, true])('with plaintext %s', (plaintext) => {
  test('a data link shows its bytes only if asked to, and never its token', async () => {
    const { outcome, passed } = await sendThroughRelay(plaintext, token);
    expect(outcome).toBe(TEXT);
    expect(passed.includes(TEXT)).toBe(plaintext);
    expect(passed.includes(token)).toBe(false);
  });

  test("another job's token is refused", async () => {
    const { outcome, passed } = await sendThroughRelay(plaintext, createToken());
    expect(outcome).toMatchObject({ code: 'UNAUTHORIZED' });
    expect(passed.includes(TEXT)).toBe(false);
  });
});
