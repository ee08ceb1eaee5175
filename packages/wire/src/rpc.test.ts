import { deferred } from '@shoal/base';
import { expect, onTestFinished, test } from 'vitest';
import { linkedPair } from './memory-link.ts';
import { RpcClient } from './rpc-client.ts';
import { serveCalls } from './rpc-server.ts';

const never = () => new Promise(() => {});

/** Each link that the client dials gets a new server. `calls` has what each of them was asked. */
function connect(answer, options = {}) {
  const servers = [];
  const calls = [];
  const client = new RpcClient({
    giveUpAfterMs: 0,
    async connect() {
      const [near, far] = linkedPair();
      const number = calls.push([]) - 1;
      servers[number] = serveCalls(far, {
        answer(method, params) {
          calls[number].push(method);
          return answer(method, params, servers[number], number);
        },
      });
      servers[number].start();
      return near;
    },
    ...options,
  });
  onTestFinished(() => client.close());
  return { client, calls };
}

test.each([undefined, { except: new Set(['b']) }])(
  'unanswered calls are repeated in order behind the introduction, and nothing else is (%o)',
  async (batching) => {
    const { client, calls } = connect(
      async (method, params, server, number) => {
        if (number > 0 || method === 'answered') return params;
        if (method === 'c') server.close();
        return never();
      },
      { batching, connected: () => client.introduce('hello', 0) },
    );
    await client.call('answered', 0);
    client.tell('told', 0);
    expect(await Promise.all(['a', 'b', 'c'].map((method, index) => client.call(method, index)))).toEqual([0, 1, 2]);
    expect(calls).toEqual([
      ['hello', 'answered', 'told', 'a', 'b', 'c'],
      ['hello', 'a', 'b', 'c'],
    ]);
  },
);

test('a rejection reaches the caller with its class and fields, after the events before it', async () => {
  const events = [];
  const refuse = async (_method, _params, server) => {
    server.send({ type: 'news' });
    throw Object.assign(new RangeError('too far'), { by: [3n] });
  };
  const { client } = connect(refuse, { event: (event) => events.push(event) });
  const error = await client.call('go', 0).catch((error) => error);
  expect([error.constructor, error.by, events]).toEqual([RangeError, [3n], [{ type: 'news' }]]);
});

test('a client that is dismissed fails its calls with the reason, and does not dial again', async () => {
  const failed = deferred();
  const { client, calls } = connect(async (_method, _params, server) => server.dismiss('replaced'), {
    failed: failed.resolve,
  });
  await expect(client.call('first', 0)).rejects.toThrow('replaced');
  await expect(client.call('second', 0)).rejects.toBe(await failed.promise);
  expect(calls).toEqual([['first']]);
});
