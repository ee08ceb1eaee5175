// Shoal's side of the suite of further operators. Argument: the plan.
import { isDeepStrictEqual } from 'node:util';
import * as shoal from 'shoal';
import type { CountedCell, CountedPlan, MemberTimes } from '../workload/counted-plan.ts';
import { timeLoop } from '../workload/counted-timing.ts';
import { inputOf, sumOf } from '../workload/values.ts';

export type FurtherOperator = 'scan' | 'exclusiveScan' | 'rotatingBroadcast' | 'receiveAny' | 'split';
type Cell = CountedCell<FurtherOperator>;

const operators = {
  scan: shoal.scan<Float32Array>('sum'),
  exclusiveScan: shoal.exclusiveScan<Float32Array>('sum'),
  broadcast: shoal.broadcast<Float32Array>(),
  channel: shoal.channel<Float32Array>(),
  barrier: shoal.barrier(),
};
const halfOperators = { sum: shoal.allReduce<Float32Array>('sum') };

type Group = shoal.Group<typeof operators>;
/** The last result, and how to work out what it should be. */
type Outcome = [result: unknown, expected: () => unknown];

const LOOPS: Record<
  FurtherOperator,
  (group: Group, cell: Cell, input: Float32Array, calls: number) => Promise<Outcome>
> = {
  async scan({ ops, rank }, { length }, input, calls) {
    let result: unknown;
    for (let i = 0; i < calls; i++) result = await ops.scan(input);
    return [result, () => sumOf(length, rank + 1)];
  },
  async exclusiveScan({ ops, rank }, { length }, input, calls) {
    let result: unknown;
    for (let i = 0; i < calls; i++) result = await ops.exclusiveScan(input);
    return [result, () => (rank === 0 ? undefined : sumOf(length, rank))];
  },
  async rotatingBroadcast({ ops, rank, members }, cell, input, calls) {
    let result: unknown;
    let source = -1;
    for (let i = 0; i < calls; i++) {
      const turn = i % members.length;
      if (turn === rank) {
        await ops.broadcast.send(input, { root: members[turn] });
      } else {
        result = await ops.broadcast.receive({ root: members[turn] });
        source = turn;
      }
    }
    return [result, () => inputOf(cell, source)];
  },
  async receiveAny({ ops, rank, members }, cell, input, calls) {
    let last: { from: string; value: Float32Array } | undefined;
    if (rank === 0) for (let i = 0; i < calls * (members.length - 1); i++) last = await ops.channel.receiveAny();
    else for (let i = 0; i < calls; i++) await ops.channel.send(members[0], input);
    return [last?.value, () => (rank === 0 ? inputOf(cell, members.indexOf(last?.from as string)) : undefined)];
  },
  async split(group, _cell, _input, calls) {
    const { rank, members } = group;
    let place: unknown;
    for (let i = 0; i < calls; i++) {
      const half = await group.split(rank % 2, halfOperators);
      place = [half.rank, half.members.length];
      await half.leave();
    }
    return [place, () => [Math.floor(rank / 2), members.filter((_, other) => other % 2 === rank % 2).length]];
  },
};

export const tasks = shoal.defineTasks(import.meta.url, {
  async member(task, cells: Cell[]): Promise<MemberTimes> {
    const group = await task.group(operators);
    const times: number[] = [];
    for (const cell of cells) {
      const input = inputOf(cell, group.rank) as Float32Array;
      const { micros, result } = await timeLoop(group.ops.barrier, cell, (calls) =>
        LOOPS[cell.operator](group, cell, input, calls),
      );
      if (!isDeepStrictEqual(result[0], result[1]()))
        throw new Error(`wrong result of ${cell.operator} at rank ${group.rank}`);
      times.push(micros);
    }
    return [times];
  },
});

export default shoal.defineJob((driver) => {
  const { members, cells }: CountedPlan<Cell> = JSON.parse(driver.args[0]);
  return driver.spawn(tasks.member, { count: members, operators, input: () => cells });
});
