// The commonest words of a text. Rank 0 scatters the lines, every task counts its share, and a reducer merges the Maps.
//   shoal run examples/word-count.ts -- FILE [HOW_MANY]
import { readFile } from 'node:fs/promises';
import { defineJob, defineTasks, reduce, scatter } from 'shoal';

type Counts = Map<string, number>;

const operators = { lines: scatter<string[]>(), counts: reduce(merge) };

/** A reducer gets its own copies, so it may add one to the other. */
function merge(left: Counts, right: Counts): Counts {
  for (const [word, count] of right) left.set(word, (left.get(word) ?? 0) + count);
  return left;
}

function countWords(lines: string[]): Counts {
  const counts: Counts = new Map();
  for (const line of lines) {
    for (const [word] of line.toLowerCase().matchAll(/[\p{L}\p{M}]+/gu)) counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  return counts;
}

export const tasks = defineTasks(import.meta.url, {
  async count(task, path: string) {
    const { ops, rank, members } = await task.group(operators);
    if (rank > 0) {
      await ops.counts.send(countWords(await ops.lines.receive()));
      return [];
    }
    const lines = (await readFile(path, 'utf8')).split('\n');
    const share = await ops.lines.send(lines, { order: members });
    return [...(await ops.counts.receive({ own: countWords(share) }))];
  },
});

export default defineJob(async (driver) => {
  const [path, howMany = 10] = driver.args;
  if (!path) throw new Error('usage: shoal run word-count.ts -- FILE [HOW_MANY]');
  const [counts] = await driver.spawn(tasks.count, { count: 4, operators, input: () => path });
  return Object.fromEntries(counts.sort(([, left], [, right]) => right - left).slice(0, Number(howMany)));
});
