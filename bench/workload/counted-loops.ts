/** One member's part in the one-host suite. */
import type * as shoal from 'shoal';
import type { ArrayOperator, CountedCell, CountedPlan, MemberTimes, Style } from './counted-plan.ts';
import { timeLoop } from './counted-timing.ts';
import { inputOf, inputSize, partnerOf, shareLength, verify } from './values.ts';

export interface Group {
  rank: number;
  members: readonly string[];
  ops: {
    broadcast: shoal.Broadcast<Float32Array>;
    scatter: shoal.Scatter<Float32Array>;
    gather: shoal.Gather<Float32Array>;
    reduce: shoal.Reduce<Float32Array>;
    allReduce: shoal.AllReduce<Float32Array>;
    reduceScatter: shoal.AllReduce<Float32Array>;
    allGather: shoal.AllGather<Float32Array>;
    allToAll: shoal.AllToAll<Float32Array>;
    channel: shoal.Channel<Float32Array>;
    barrier: shoal.Barrier;
  };
}

/** As written, the three sets of options are undefined. */
interface Arguments {
  input: Float32Array;
  share: number;
  send?: { borrow: true };
  receive?: { into: Float32Array };
  both?: { borrow: true; into: Float32Array };
}

/** Each makes its calls as a user's loop would, and returns the last result. */
const LOOPS: Record<ArrayOperator, (group: Group, args: Arguments, calls: number) => Promise<unknown>> = {
  async broadcast({ ops, rank }, { input, send, receive }, calls) {
    let result: unknown;
    if (rank === 0) for (let i = 0; i < calls; i++) await ops.broadcast.send(input, send);
    else for (let i = 0; i < calls; i++) result = await ops.broadcast.receive(receive);
    return result;
  },
  async scatter({ ops, rank }, { input, share, send, receive }, calls) {
    // The root's share stays where it is, as with MPI_IN_PLACE.
    let result = input.subarray(0, share);
    const others = input.subarray(share);
    if (rank === 0) for (let i = 0; i < calls; i++) await ops.scatter.send(others, send);
    else for (let i = 0; i < calls; i++) result = await ops.scatter.receive(receive);
    return result;
  },
  async gather({ ops, rank }, { input, send, receive }, calls) {
    let result: unknown;
    const options = { own: input, ...receive };
    if (rank === 0) for (let i = 0; i < calls; i++) result = await ops.gather.receive(options);
    else for (let i = 0; i < calls; i++) await ops.gather.send(input, send);
    return result;
  },
  async reduce({ ops, rank }, { input, send, both }, calls) {
    let result: unknown;
    const options = { own: input, ...both };
    if (rank === 0) for (let i = 0; i < calls; i++) result = await ops.reduce.receive(options);
    else for (let i = 0; i < calls; i++) await ops.reduce.send(input, send);
    return result;
  },
  async allReduce({ ops }, { input, both }, calls) {
    let result: unknown;
    for (let i = 0; i < calls; i++) result = await ops.allReduce(input, both);
    return result;
  },
  async reduceScatter({ ops }, { input, both }, calls) {
    let result: unknown;
    for (let i = 0; i < calls; i++) result = await ops.reduceScatter(input, both);
    return result;
  },
  async allGather({ ops }, { input, both }, calls) {
    let result: unknown;
    for (let i = 0; i < calls; i++) result = await ops.allGather(input, both);
    return result;
  },
  async allToAll({ ops, members }, { input, share, both }, calls) {
    let result: unknown;
    const shares = members.map((_, rank) => input.subarray(rank * share, (rank + 1) * share));
    for (let i = 0; i < calls; i++) result = await ops.allToAll(shares, both);
    return result;
  },
  async channel({ ops, rank, members }, { input, send, receive }, calls) {
    let result: unknown;
    const partner = members[partnerOf(rank, members.length) ?? -1];
    if (partner === undefined) return result;
    const leads = rank % 2 === 0;
    for (let i = 0; i < calls; i++) {
      if (leads) await ops.channel.send(partner, input, send);
      result = await ops.channel.receive(partner, receive);
      if (!leads) await ops.channel.send(partner, input, send);
    }
    return result;
  },
};

function argumentsOf({ rank, members }: Group, cell: CountedCell, style: Style): Arguments {
  const input = inputOf(inputSize(cell, members.length), rank) as Float32Array;
  const share = shareLength(cell, members.length);
  if (style === 'as-written') return { input, share };
  const into = new Float32Array(['scatter', 'reduceScatter'].includes(cell.operator) ? share : cell.length);
  return { input, share, send: { borrow: true }, receive: { into }, both: { borrow: true, into } };
}

async function timeCell(group: Group, cell: CountedCell, style: Style): Promise<number> {
  const loop = LOOPS[cell.operator];
  const args = argumentsOf(group, cell, style);
  const { micros, result } = await timeLoop(
    group.ops.barrier,
    cell,
    (calls) => loop(group, args, calls),
    args.receive?.into,
  );
  verify(cell, group.rank, group.members.length, result);
  return micros;
}

export async function timePlan(group: Group, { style, passes, cells }: CountedPlan): Promise<MemberTimes> {
  const times: MemberTimes = Array.from({ length: passes }, () => []);
  for (const pass of times) for (const cell of cells) pass.push(await timeCell(group, cell, style));
  return times;
}
