// Sorts numbers that are spread over several tasks. The tasks agree on splitters from a sample, and then each sends
// every other the numbers in that one's range. The shares, in rank order, are the sorted whole.
//   shoal run examples/sample-sort.ts -- FILE
import { readFile } from 'node:fs/promises';
import { allGather, allToAll, defineJob, defineTasks } from 'shoal';

const TASKS = 4;
const SAMPLES_PER_TASK = 32;

const operators = { samples: allGather<Float64Array>(), buckets: allToAll<Float64Array>() };

function sortedTogether(arrays: Float64Array[]): Float64Array {
  return Float64Array.from(arrays.flatMap((array) => [...array])).sort();
}

function evenlySpaced(sorted: Float64Array, count: number): Float64Array {
  const length = sorted.length === 0 ? 0 : count;
  return Float64Array.from({ length }, (_, index) => sorted[Math.floor(((index + 1) * sorted.length) / (count + 1))]);
}

export const tasks = defineTasks(import.meta.url, {
  async sort(task, numbers: Float64Array) {
    const { ops, members } = await task.group(operators);
    numbers.sort();
    const samples = sortedTogether(await ops.samples(evenlySpaced(numbers, SAMPLES_PER_TASK)));
    const splitters = evenlySpaced(samples, members.length - 1);

    let end = 0;
    const buckets = members.map((_, rank) => {
      const start = end;
      while (end < numbers.length && numbers[end] <= (splitters[rank] ?? Number.POSITIVE_INFINITY)) end++;
      return numbers.subarray(start, end);
    });
    return sortedTogether(await ops.buckets(buckets));
  },
});

export default defineJob(async (driver) => {
  const [path] = driver.args;
  if (!path) throw new Error('usage: shoal run sample-sort.ts -- FILE');
  const words = (await readFile(path, 'utf8')).match(/\S+/g) ?? [];
  const numbers = Float64Array.from(words, Number);
  const bad = numbers.findIndex(Number.isNaN);
  if (bad >= 0) throw new Error(`${path} holds "${words[bad]}", which is not a number`);

  const input = (rank: number): Float64Array => numbers.filter((_, index) => index % TASKS === rank);
  const shares = await driver.spawn(tasks.sort, { count: TASKS, operators, input });
  return shares.map((share) => [...share]);
});
