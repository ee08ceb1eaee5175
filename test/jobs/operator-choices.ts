import { defineTasks } from 'shoal';
import { member, outcomeOf } from './operator-set.ts';

export function modelOf(factor: number, length: number) {
  const weights = Float32Array.from({ length }, (_, index) => factor * (index % 7));
  return {
    steps: BigInt(factor) << 70n,
    layers: [
      { weights, bias: [factor, 2 * factor] },
      { counts: Int32Array.of(factor), none: [] },
    ],
    loss: factor / 2,
    ['__proto__']: Buffer.of(factor),
  };
}

export const tasks = defineTasks(import.meta.url, {
  scans: member(async ({ ops, rank }, length: number) => {
    const array = new Int32Array(length).fill(rank + 1);
    const inPlace = array.slice();
    return {
      number: await ops.scan(rank + 1),
      below: await ops.exclusiveScan(BigInt(rank + 1)),
      text: await ops.prefixes('abcd'[rank]),
      array: await ops.scan(array),
      inPlace: await ops.exclusiveScan(inPlace, { into: inPlace, borrow: true }),
    };
  }),

  models: member(async ({ ops, rank }, length: number) => {
    const model = modelOf(rank + 1, length);
    const own = rank === 1 ? Object.fromEntries(Object.entries(model).reverse()) : model;
    const all = await ops.allReduce(own);
    return {
      all,
      keys: Object.keys(all),
      atRoot: await (rank === 0 ? ops.reduce.receive() : ops.reduce.send(own)),
      below: await ops.exclusiveScan(own),
    };
  }),

  reduceOwn: member(({ ops, rank }, values: unknown[]) => outcomeOf(ops.allReduce(values[rank]))),

  cyclic: member(({ ops }) => {
    const layers = [];
    layers.push(layers);
    return outcomeOf(ops.allReduce({ layers }));
  }),

  /** All the calls overlap, and share one options object. */
  everyRoot: member(async ({ ops, members, task, rank }) => {
    const options = { root: '' };
    const calls = members.map((root) => {
      options.root = root;
      if (root !== task.id)
        return [
          ops.broadcast.receive(options),
          ops.scatter.receive(options),
          ops.reduce.send(rank, options),
          ops.gather.send(rank, options),
        ];
      return [
        ops.broadcast.send(root, options),
        ops.scatter.send([10, 20], options),
        ops.reduce.receive(options),
        ops.gather.receive(options),
      ];
    });
    return Promise.all(calls.map((round) => Promise.all(round)));
  }),

  /** `roots` is by round and rank. A broadcast's value says where and when it was sent. */
  namedRoots: member(async ({ ops, task, rank }, { operator, roots }) => {
    const values = [];
    for (const [round, root] of roots.map((byRank) => byRank[rank]).entries()) {
      const sends = (root === task.id) === (operator === 'broadcast');
      const call = sends ? ops[operator].send(Int32Array.of(rank, round), { root }) : ops[operator].receive({ root });
      const { value, ...error } = await outcomeOf(call);
      if (error.code) return { values, error };
      values.push(value);
    }
    return { values };
  }),

  /** The others have sent everything before rank 0 starts to receive. */
  fairness: member(async ({ ops, rank, members }, count: number) => {
    for (let number = 0; rank > 0 && number < count; number++) await ops.channel.send(members[0], number);
    await ops.barrier();
    if (rank > 0) return undefined;
    const received = [
      await ops.channel.receiveAny(),
      ...(await Promise.all([1, 2].map(() => ops.channel.receiveAny()))),
    ];
    for (;;) {
      const { value, code } = await outcomeOf(ops.channel.receiveAny());
      if (code) return { received, code };
      received.push(value);
    }
  }),

  /** Rank 1 sends once rank 0 has made all its calls. */
  mixedReceives: member(async ({ ops, rank, members }) => {
    const { receive, receiveAny, send } = ops.channel;
    const calls = rank === 0 ? [receiveAny(), receive(members[1]), receiveAny(), receive(members[1])] : [];
    await ops.barrier();
    for (let number = 0; rank === 1 && number < 4; number++) await send(members[0], number);
    return Promise.all(calls);
  }),

  hiddenEntry: member(async ({ ops }, kind: string) => {
    await ops.allReduce({ list: [1] });
    return outcomeOf(
      ops.allReduce(kind === 'symbol' ? { list: [1], [Symbol()]: 2 } : { list: Object.assign([1], { bias: 2 }) }),
    );
  }),

  /** Rank 1 fails, and rank 2 sends only when it is asked. */
  anyAfterFailure: member(async ({ ops, rank, members }) => {
    if (rank === 1) throw new Error('on purpose');
    if (rank === 2) return ops.channel.send(members[0], await ops.channel.receive(members[0]));
    const failure = await outcomeOf(ops.channel.receiveAny());
    const impatient = await outcomeOf(ops.channel.receiveAny({ timeoutMs: 1 }));
    await ops.channel.send(members[2], new Uint8Array(3 * 2 ** 20));
    const { from, value } = await ops.channel.receiveAny();
    return [failure, impatient, { from, length: value.length }, await outcomeOf(ops.channel.receiveAny())];
  }),
});
