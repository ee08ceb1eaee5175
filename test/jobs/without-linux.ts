import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { allReduce, defineTasks } from 'shoal';

export const operators = { total: allReduce<Float64Array>('sum') };

/** Which of Linux's own means this process holds. */
function linuxMeans(): string[] {
  if (!existsSync('/proc/self')) return [];
  const descriptors = readdirSync('/proc/self/fd').map((fd) => `/proc/self/fd/${fd}`);
  const own = descriptors.filter(existsSync).map((path) => readlinkSync(path));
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
    const means = linuxMeans();
    // No member may end, and so take its links down, before all have looked.
    await ops.total(new Float64Array(1));
    return { values: [...new Set(total)], means };
  },
});
