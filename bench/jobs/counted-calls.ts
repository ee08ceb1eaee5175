// Shoal's side of the one-host suite. Argument: the plan.
import * as shoal from 'shoal';
import type { ArrayOperator, CountedCell, CountedPlan, MemberTimes, Style } from '../workload/counted-plan.ts';
import { timeLoop } from '../workload/counted-timing.ts';
import { inputOf, inputSize, partnerOf, shareLength, verify } from '../workload/values.ts';

const operators = {
  broadcast: shoal.broadcast<Float32Array>(),
  scatter: shoal.scatter<Float32Array>(),
  gather: shoal.gather<Float32Array>(),
  reduce: shoal.reduce<Float32Array>('sum'),
  allReduce: shoal.allReduce<Float32Array>('sum'),
  reduceScatter: shoal.reduceScatter<Float32Array>('sum'),
  allGather: shoal.allGather<Float32Array>(),
  allToAll: shoal.allToAll<Float32Array>(),
  channel: shoal.channel<Float32Array>(),
  barrier: shoal.barrier(),
};

type Group = shoal.Group<typeof operators>;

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

export const tasks = shoal.defineTasks(import.meta.url, {
  async member(task, { style, passes, cells }: CountedPlan): Promise<MemberTimes> {
    const group = await task.group(operators);
    const times: MemberTimes = Array.from({ length: passes }, () => []);
    for (const pass of times) for (const cell of cells) pass.push(await timeCell(group, cell, style));
    return times;
  },
});

export default shoal.defineJob(
  (driver) => {
    const plan: CountedPlan = JSON.parse(driver.args[0]);
    return driver.spawn(tasks.member, { count: plan.members, operators, input: () => plan });
  },
  { tuning: JSON.parse(process.env.BENCH_TUNING ?? '{}') },
);
