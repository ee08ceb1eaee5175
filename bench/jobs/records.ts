// The allReduce of a model's layers as a record, and of as many bytes in one array. Argument: the plan.
import { isDeepStrictEqual } from 'node:util';
import * as shoal from 'shoal';
import type { CountedCell, CountedPlan, MemberTimes } from '../workload/counted-plan.ts';
import { timeLoop } from '../workload/counted-timing.ts';
import { inputOf, sumOf } from '../workload/values.ts';

type Cell = CountedCell<'record' | 'flat'>;

const LAYERS = 25;
const operators = { sum: shoal.allReduce<Float32Array | ReturnType<typeof modelOf>>('sum'), barrier: shoal.barrier() };

/** Cuts `all` into layers of five sizes, with a sixteenth of each as its bias. Every array has its own memory. */
function modelOf(
  all: Float32Array,
  count: number,
): { layers: Record<'weights' | 'bias', Float32Array>[]; loss: number; correct: number; examples: number } {
  const parts = Array.from({ length: LAYERS }, (_, index) => 2 ** (index % 5));
  const unit = all.length / parts.reduce((sum, part) => sum + part);
  let passed = 0;
  const layers = parts.map((part) => {
    const layer = all.subarray(Math.round(passed * unit), Math.round((passed + part) * unit));
    passed += part;
    const biases = Math.ceil(layer.length / 16);
    return { weights: layer.slice(biases), bias: layer.slice(0, biases) };
  });
  return { layers, loss: count / 4, correct: 30 * count, examples: 32 * count };
}

export const tasks = shoal.defineTasks(import.meta.url, {
  async member(task, cells: Cell[]): Promise<MemberTimes> {
    const { ops, rank, members } = await task.group(operators);
    const times: number[] = [];
    for (const cell of cells) {
      const valueOver = (all: Float32Array, count: number): Parameters<typeof ops.sum>[0] =>
        cell.operator === 'flat' ? all : modelOf(all, count);
      const input = valueOver(inputOf(cell, rank) as Float32Array, 1);
      const { micros, result } = await timeLoop(ops.barrier, cell, async (calls) => {
        let last: unknown;
        for (let i = 0; i < calls; i++) last = await ops.sum(input);
        return last;
      });
      if (!isDeepStrictEqual(result, valueOver(sumOf(cell.length, members.length), members.length))) {
        throw new Error(`wrong result of ${cell.operator} ${cell.sizeClass} at rank ${rank}`);
      }
      times.push(micros);
    }
    return [times];
  },
});

export default shoal.defineJob((driver) => {
  const { members, cells }: CountedPlan<Cell> = JSON.parse(driver.args[0]);
  return driver.spawn(tasks.member, { count: members, operators, input: () => cells });
});
