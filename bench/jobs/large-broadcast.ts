// One broadcast with `borrow` and `into`, and each member's resident memory. Arguments: members, bytes.
import { deepStrictEqual } from 'node:assert';
import { barrier, broadcast, defineJob, defineTasks } from 'shoal';
import { fillWave, PERIOD } from '../workload/values.ts';

export interface Footprint {
  idleBytes: number;
  peakBytes: number;
}

const operators = { data: broadcast<Float32Array>(), barrier: barrier() };

export const tasks = defineTasks(import.meta.url, {
  async member(task, bytes: number): Promise<Footprint> {
    const { ops, rank } = await task.group(operators);
    await ops.barrier();
    const idleBytes = process.memoryUsage.rss();
    // Threads share a process, so none may allocate before all have looked.
    await ops.barrier();
    const array = fillWave(new Float32Array(bytes / 4), rank);
    await (rank === 0 ? ops.data.send(array, { borrow: true }) : ops.data.receive({ into: array }));
    await ops.barrier();
    const peakBytes = process.resourceUsage().maxRSS * 1024;
    await ops.barrier();
    const block = fillWave(new Float32Array(PERIOD * 256), 0);
    for (let start = 0; start < array.length; start += block.length) {
      const part = array.subarray(start, start + block.length);
      deepStrictEqual(part, block.subarray(0, part.length), 'wrong result of the broadcast');
    }
    return { idleBytes, peakBytes };
  },
});

export default defineJob((driver) => {
  const [count, bytes] = driver.args.map(Number);
  return driver.spawn(tasks.member, { count, operators, input: () => bytes });
});
