// Shoal's side of the collective suites. Arguments: the plan, then `in-place` or `copying`.
import * as shoal from 'shoal';
import type { Cell } from '../workload/cell.ts';
import { type Call, type Member, type Plan, runPlan } from '../workload/timing.ts';
import { partnerOf, shareLength, type Value } from '../workload/values.ts';

const concatenate = (left: Value, right: Value): Value => (left as object[]).concat(right);

const operators = {
  broadcast: shoal.broadcast<Value>(),
  scatter: shoal.scatter<Value>(),
  gather: shoal.gather<Value>(),
  allGather: shoal.allGather<Value>(),
  allToAll: shoal.allToAll<Value>(),
  channel: shoal.channel<Value>(),
  reduce: shoal.reduce<Float32Array>('sum'),
  allReduce: shoal.allReduce<Float32Array>('sum'),
  reduceScatter: shoal.reduceScatter<Float32Array>('sum'),
  reduceRows: shoal.reduce(concatenate),
  allReduceRows: shoal.allReduce(concatenate),
  barrier: shoal.barrier(),
  largest: shoal.allReduce<number>('max'),
};

type Group = shoal.Group<typeof operators>;

function prepare(group: Group, cell: Cell, input: Value, inPlace: boolean): ReturnType<Member['prepare']> {
  const { ops, rank, members } = group;
  const isRoot = rank === 0;
  const share = shareLength(cell, members.length);
  const array = input as Float32Array;
  const lends = inPlace && cell.kind === 'floats';
  const outputLength = { scatter: share, reduceScatter: share, channel: cell.length }[cell.operator as string];
  const output = lends && outputLength ? new Float32Array(outputLength) : undefined;
  const send = lends ? { borrow: true } : undefined;
  const receive = lends ? { into: output ?? array } : undefined;
  const both = lends ? { ...send, ...receive } : undefined;
  const withOwn = { ...both, own: array };

  const calls: Record<Cell['operator'], () => Call> = {
    broadcast: () => (isRoot ? () => ops.broadcast.send(input, send) : () => ops.broadcast.receive(receive)),
    allReduce: () => (cell.kind === 'rows' ? () => ops.allReduceRows(input) : () => ops.allReduce(array, both)),
    reduce() {
      const reduce = cell.kind === 'rows' ? ops.reduceRows : ops.reduce;
      return isRoot ? () => reduce.receive(withOwn) : () => reduce.send(array, send);
    },
    scatter() {
      const toAll = { ...send, order: members };
      return isRoot ? () => ops.scatter.send(input, toAll) : () => ops.scatter.receive(receive);
    },
    gather: () => (isRoot ? () => ops.gather.receive({ own: input }) : () => ops.gather.send(input, send)),
    allGather: () => () => ops.allGather(input, send),
    allToAll() {
      const shares = members.map((_, other) => input.slice(other * share, (other + 1) * share));
      return () => ops.allToAll(shares, send);
    },
    reduceScatter: () => () => ops.reduceScatter(array, both),
    channel() {
      const partner = members[partnerOf(rank, members.length) ?? -1];
      if (partner === undefined) return async () => {};
      return async () => {
        if (rank % 2 === 0) await ops.channel.send(partner, input, send);
        const received = await ops.channel.receive(partner, receive);
        if (rank % 2 === 1) await ops.channel.send(partner, input, send);
        return received;
      };
    },
    barrier: () => () => ops.barrier(),
  };
  return { call: calls[cell.operator](), output };
}

export const tasks = shoal.defineTasks(import.meta.url, {
  async member(task, { plan, inPlace }: { plan: Plan; inPlace: boolean }) {
    const group = await task.group(operators);
    const { barrier, largest } = group.ops;
    return runPlan(
      { rank: group.rank, barrier, largest, prepare: (cell, input) => prepare(group, cell, input, inPlace) },
      plan,
    );
  },
});

export default shoal.defineJob(
  async (driver) => {
    const plan: Plan = JSON.parse(driver.args[0]);
    const input = (): { plan: Plan; inPlace: boolean } => ({ plan, inPlace: driver.args[1] === 'in-place' });
    return (await driver.spawn(tasks.member, { count: plan.members, operators, input }))[0];
  },
  { tuning: JSON.parse(process.env.BENCH_TUNING ?? '{}') },
);
