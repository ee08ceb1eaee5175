import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { broadcast, defineTasks } from 'shoal';
import { member, operatorsWith, outcomeOf } from './operator-set.ts';

const LARGE = 3 * 2 ** 20;

function detached() {
  const array = new Float64Array(2);
  structuredClone(array, { transfer: [array.buffer] });
  return array;
}

/** What the root calls in a step, and what the other member calls by mistake. */
export const MISTAKES = {
  'a function as the value': [(ops) => ops.allGather(1), (ops) => ops.allGather(() => 1)],
  'a string to add': [(ops) => ops.allReduce(1), (ops) => ops.allReduce('one')],
  'a detached array to add': [(ops) => ops.allReduce(new Float64Array(0)), (ops) => ops.allReduce(detached())],
  'a detached array to cut': [(ops) => ops.reduceScatter(new Float64Array(0)), (ops) => ops.reduceScatter(detached())],
  'a detached array to send': [(ops) => ops.gather.receive(), (ops) => ops.gather.send(detached())],
  'a detached array in a list': [
    (ops) => ops.allToAll([1, 2]),
    (ops) => ops.allToAll([detached(), new Float64Array(1)]),
  ],
  'a detached into': [
    (ops) => ops.allGather(new Float64Array(0)),
    (ops) => ops.allGather(new Float64Array(0), { into: detached() }),
  ],
  'too few values': [(ops) => ops.allToAll([1, 2]), (ops) => ops.allToAll([1])],
  'a negative timeout': [(ops) => ops.barrier(), (ops) => ops.barrier({ timeoutMs: -1 })],
  "the root's call": [(ops) => ops.gather.receive(), (ops) => ops.gather.receive()],
  'a clamped into': [(ops) => ops.allGather(1), (ops) => ops.allGather(1, { into: new Uint8ClampedArray(2) })],
  'an into that is too long for its input': [
    (ops) => ops.allReduce(new Float64Array(2)),
    (ops) => ops.allReduce(new Float64Array(2), { into: new Float64Array(3) }),
  ],
  'an into that is too long for what arrives': [
    (ops) => ops.broadcast.send(new Float64Array(2)).then(() => ops.barrier()),
    (ops) => ops.broadcast.receive({ into: new Float64Array(3) }),
  ],
};

let leftPending: { aborter: AbortController; outcome: Promise<unknown> } | undefined;

export const tasks = defineTasks(import.meta.url, {
  shapes: member(async function addUpGradients({ ops, rank }, { operator, shapes }) {
    const [type, length] = shapes[rank];
    const value = new globalThis[type](length);
    return outcomeOf(ops[operator](value));
  }),

  /** Those with the large array finish their round and start the next, while rank 2 is late. */
  scansOfTwoSizes: member(async ({ ops, rank }) => {
    await ops.scan(1);
    if (rank === 2) await sleep(100);
    const first = await outcomeOf(ops.scan(new Float32Array(rank < 2 ? 100_000 : 10)));
    await outcomeOf(ops.scan(1));
    return first.message;
  }),

  /** Only one sender's column is small enough to go with its shape. The root is late. */
  recordsOfTwoSizes: member(async ({ ops, rank }) => {
    if (rank === 0) return sleep(100).then(() => outcomeOf(ops.reduce.receive()));
    for (let round = 0; round < 3; round++) {
      await outcomeOf(ops.reduce.send({ weights: new Float32Array(rank === 3 ? 10 : 4096) }));
    }
    return undefined;
  }),

  /** Calls come too fast for each to capture a stack. */
  tightLoop: member(({ ops, rank }) => {
    async function descend() {
      for (let round = 0; round <= 1000; round++) await ops.allReduce(round === 1000 && rank === 1 ? 1n : 1);
    }
    return outcomeOf(descend());
  }),

  reducerThrows: member(async ({ ops }) => [await outcomeOf(ops.refuse(1)), await outcomeOf(ops.barrier())]),

  reducerRejects: member(async ({ ops }) => {
    const outcome = await outcomeOf(ops.refuseLater(1));
    await sleep(0);
    return outcome;
  }),

  /** Rank 1 makes one mistake in the second of three steps, and goes on. */
  refusedStep: member(async ({ ops, rank }, mistake: keyof typeof MISTAKES) => {
    await ops.barrier();
    await (rank === 0 ? ops.channel.send('m1', 'ready') : ops.channel.receive('m0'));
    const [right, wrong] = MISTAKES[mistake];
    const second = await outcomeOf(rank === 1 ? wrong(ops) : right(ops));
    return [second, await outcomeOf(ops.allGather('third'))];
  }),

  rootReceives: member(({ ops }) => outcomeOf(ops.broadcast.receive())),

  refusedInChannel: member(async ({ ops, rank }) => {
    if (rank === 1) return ops.channel.receive('m0');
    const refused = [
      ops.channel.send('nobody', 1),
      ops.channel.send('m1', () => 1),
      ops.channel.receive('m1', { into: 1 }),
    ].map(outcomeOf);
    await ops.channel.send('m1', 'next');
    return (await Promise.all(refused)).map(({ code }) => code);
  }),

  misfit: member(async ({ ops, rank }) => {
    if (rank === 0) {
      for (const value of [Float32Array.of(1, 1, 1), { not: 'an array' }, new Uint8Array(LARGE), Float32Array.of(2, 2)])
        await ops.channel.send('m1', value);
      return;
    }
    const receive = async (length?: number) => {
      const { value, code } = await outcomeOf(
        ops.channel.receive('m0', length ? { into: new Float32Array(length) } : {}),
      );
      return code ?? (value.length === LARGE ? 'large' : value);
    };
    const inTurn = [await receive(2), await receive(4), await receive(3), await receive(2), await receive()];
    return [...inTurn, ...(await Promise.all([receive(2), receive(), receive(2)]))];
  }),

  sharesInto: member(async ({ ops, rank }) => {
    if (rank === 0) return ops.barrier().then(() => ops.channel.send('m1', Float32Array.of(7)));
    const into = new Float32Array(1);
    const calls = [1, 2].map(() => outcomeOf(ops.channel.receive('m0', { into })));
    await ops.barrier();
    return (await Promise.all(calls)).map(({ value, message }) => value ?? message);
  }),

  sharesIntoBehindAny: member(async ({ ops, rank }) => {
    if (rank === 0) {
      await ops.barrier();
      for (const value of ['first', Float32Array.of(7)]) await ops.channel.send('m1', value);
      return undefined;
    }
    const into = new Float32Array(1);
    const first = ops.channel.receiveAny();
    const filling = ops.channel.receive('m0', { into });
    const { message } = await outcomeOf(ops.channel.receive('m0', { into, timeoutMs: 1000 }));
    await ops.barrier();
    await first;
    return [await filling, message];
  }),

  /** A frame that breaks the group lies ahead of the one that a small call reads. */
  breaksWhileReading: member(async ({ ops, rank }, marker: string) => {
    const one = new Float64Array(1);
    const root = { root: 'm1' };
    for (let round = 0; round < 3; round++) {
      await (rank === 1 ? ops.broadcast.send(one, root) : ops.broadcast.receive(root));
      await ops.barrier();
    }
    if (rank === 1) {
      await ops.channel.receive('m0');
      await Promise.allSettled([ops.reduce.send(new Float64Array(3)), ops.broadcast.send(one, root)]);
      return writeFileSync(marker, '');
    }
    await ops.channel.send('m1', 'go');
    const reduced = outcomeOf(ops.reduce.receive({ own: new Float64Array(2) }));
    for (const end = Date.now() + 2000; !existsSync(marker) && Date.now() < end; );
    const received = outcomeOf(ops.broadcast.receive(root));
    return [(await reduced).code, (await received).code];
  }),

  abortsMany: member(async ({ ops, task }, count: number) => {
    const aborters = [new AbortController(), new AbortController()];
    const receive = (index: number) => ops.channel.receive(task.id, { signal: aborters[index % 2].signal });
    const calls = Array.from({ length: count }, (_, index) => receive(index).catch(({ code }) => code));
    for (const aborter of aborters.toReversed()) aborter.abort('enough');
    await ops.channel.send(task.id, 'still works');
    return [...new Set(await Promise.all(calls)), await ops.channel.receive(task.id)];
  }),

  /** Rank 0 gives up on a call that rank 2 never makes, while rank 1 waits in it too. */
  givesUp: member(async ({ ops, rank }, how) => {
    if (rank === 2) return [await outcomeOf(ops.channel.receive('m0'))];
    const options = how === 'signal' ? { signal: AbortSignal.timeout(20) } : { timeoutMs: 20 };
    return [await outcomeOf(ops.allReduce(1, rank === 0 ? options : {})), await outcomeOf(ops.barrier())];
  }),

  swap: member(async ({ ops, rank, members }) => {
    await ops.channel.send(members[1 - rank], new Uint8Array(LARGE).fill(rank));
    const received = await ops.channel.receive(members[1 - rank]);
    return [received.length, received[0], received[LARGE - 1]];
  }),

  impatient: member(async ({ ops, rank }) => {
    if (rank === 1) {
      await ops.barrier();
      for (const word of ['one', 'two', 'three']) await ops.channel.send('m0', word);
      return;
    }
    const early = [{ timeoutMs: 1 }, { signal: AbortSignal.timeout(1) }, { signal: AbortSignal.abort() }];
    const refused = await Promise.all(early.map((options) => outcomeOf(ops.channel.receive('m1', options))));
    await ops.barrier();
    const words = await Promise.all([1, 2, 3].map(() => ops.channel.receive('m1')));
    return [refused.map(({ code }) => code), words, (await outcomeOf(ops.channel.receive('m1'))).code];
  }),

  neverTaken: member(async ({ ops, members }) => {
    for (const peer of members) {
      // A peer that was quicker has returned already, which the send may or may not have heard yet.
      await ops.channel.send(peer, new Uint8Array(LARGE)).catch((error) => {
        if (error.code !== 'MEMBER_FINISHED') throw error;
      });
    }
    return 'done';
  }),

  forgetsToAwait: member(async ({ ops, rank }) => {
    if (rank === 0) void ops.allReduce(1);
    else return outcomeOf(ops.barrier());
  }),

  /** Run it twice: the second time it aborts the call that the first left pending, and says what became of that. */
  leavesWatchedCall: member(async ({ ops }) => {
    if (!leftPending) {
      const aborter = new AbortController();
      leftPending = { aborter, outcome: outcomeOf(ops.channel.receive('m0', { signal: aborter.signal })) };
      return;
    }
    const { aborter, outcome } = leftPending;
    leftPending = undefined;
    aborter.abort();
    return Promise.race([outcome, sleep(0, 'unsettled')]);
  }),

  leavesEarly: member(async ({ ops, rank }) => {
    const first = await ops.allReduce(1);
    return rank === 2 ? [first] : [first, await outcomeOf(ops.allReduce(1))];
  }),

  async otherOperators(task) {
    return outcomeOf(task.group({ ...operatorsWith(), reduce: broadcast() }));
  },

  async twoGroups(task, name) {
    return [await outcomeOf(task.group(operatorsWith())), (await task.group(operatorsWith(), name)).name];
  },

  crossed: member(async ({ ops, rank }, together) => {
    const [first, second] = rank === 0 ? [ops.loss, ops.accuracy] : [ops.accuracy, ops.loss];
    if (together) return Promise.all([first(1), second(1)]);
    return outcomeOf(first(1).then(() => second(1)));
  }),

  /** Rank 0 has a large send under way to rank 1, which waits for it in a barrier while it awaits something else. */
  dawdles: member(async ({ ops, rank }, ms) => {
    if (rank === 0) {
      await ops.channel.send('m1', new Uint8Array(LARGE));
      await sleep(ms);
    }
    await ops.barrier();
    return rank === 0 ? 0 : (await ops.channel.receive('m0')).length;
  }),

  waitsForStart: (task, options) => outcomeOf(task.group(operatorsWith(), undefined, options).then(({ name }) => name)),
});
