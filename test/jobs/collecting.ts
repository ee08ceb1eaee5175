import { constants, PerformanceObserver } from 'node:perf_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { runInNewContext } from 'node:vm';
import { allReduce, barrier, defineTasks } from 'shoal';

export const operators = { sum: allReduce<Float32Array>('sum'), meet: barrier() };

export const tasks = defineTasks(import.meta.url, {
  async dropResults(task, gcName: string = 'gc') {
    const { ops } = await task.group(operators);
    const forced = new Set<number>();
    const observer = new PerformanceObserver((list) => {
      for (const entry of list.getEntries()) {
        const { kind, flags } = Reflect.get(entry, 'detail');
        if (flags & constants.NODE_PERFORMANCE_GC_FLAGS_FORCED) forced.add(kind);
      }
    });
    observer.observe({ type: 'gc' });
    const input = new Float32Array(50_000);
    for (let round = 0; round < 200; round++) await ops.sum(input);
    // Node reports a collection in one turn, and calls its observers in a later one.
    for (let turn = 0; turn < 3; turn++) await nextTurn();
    observer.disconnect();
    await ops.meet();
    return { forced: [...forced], gc: [typeof Reflect.get(globalThis, gcName), runInNewContext(`typeof ${gcName}`)] };
  },
});
