import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { allReduce, defineTasks } from 'shoal';

export const operators = { total: allReduce<Float64Array>('sum') };

/** Which of Linux's own means this process holds. */
async function linuxMeans(): Promise<string[]> {
  if (!existsSync('/proc/self')) return [];
  const descriptors = readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  // Another thread may close a descriptor meanwhile.
  const own = await Promise.all(descriptors.map((path) => readlink(path).catch(() => '')));
  const abstract = [...readFileSync('/proc/net/unix', 'utf8').matchAll(/(\d+) @shoal-/g)];
  return [
    ...(abstract.some(([, inode]) => own.includes(`socket:[${inode}]`)) ? ['abstract socket'] : []),
    ...(readFileSync('/proc/self/maps', 'utf8').includes('memfd:shoal') ? ['memfd'] : []),
  ];
}

export const tasks = defineTasks(import.meta.url, {
  async sum(task) {
    const { ops, rank } = await task.group(operators);
    const total = await ops.total(new Float64Array(300_000).fill(rank + 1));
    const means = await linuxMeans();
    // No member may end, and so take its links down, before all have looked.
    await ops.total(new Float64Array(1));
    return { values: [...new Set(total)], means };
  },
});
