import { setTimeout as sleep } from 'node:timers/promises';
import { broadcast, defineTasks } from 'shoal';
import { member, operatorsWith, outcomeOf } from './operator-set.ts';

const LARGE = 3 * 2 ** 20;

let leftPending: { aborter: AbortController; outcome: Promise<unknown> } | undefined;

export const tasks = defineTasks(import.meta.url, {
  shapes: member(async function addUpGradients({ ops, rank }, { operator, shapes }) {
    const [type, length] = shapes[rank];
    const value = new globalThis[type](length);
    return outcomeOf(ops[operator](value));
  }),

  /** Calls come too fast for each to capture a stack. */
  tightLoop: member(({ ops, rank }) => {
    async function descend() {
      for (let round = 0; round <= 1000; round++) await ops.allReduce(round === 1000 && rank === 1 ? 1n : 1);
    }
    return outcomeOf(descend());
  }),

  reducerThrows: member(async ({ ops }) => [await outcomeOf(ops.refuse(1)), await outcomeOf(ops.barrier())]),

  badValues: member(async ({ ops, rank }) => {
    const refused = [
      ops.allGather(() => 1),
      ops.allReduce('one'),
      ops.allReduce(new Float64Array(2), { into: new Float64Array(3) }),
      ops.allToAll([1]),
      ops.channel.send('nobody', 1),
      ops.barrier({ timeoutMs: -1 }),
    ].map(outcomeOf);
    return [(await Promise.all(refused)).map(({ code }) => code), await ops.allReduce(rank + 1)];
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
