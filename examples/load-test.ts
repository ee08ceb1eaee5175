// Several tasks load an HTTP server at once. Percentiles cannot be averaged, so they add up their histograms instead.
//   shoal run examples/load-test.ts -- [REQUESTS_PER_TASK] [URL]
// Without a URL it starts a small server of its own on this machine.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { allReduce, barrier, defineJob, defineTasks } from 'shoal';

const TASKS = 3;
/** Bucket `i` counts answers that took up to 2 ** (i / 4) microseconds, so each is 19% wider than the one before. */
const BUCKETS = 128;
const bucketOf = (ms: number): number => Math.min(BUCKETS - 1, Math.ceil(4 * Math.log2(Math.max(1, ms * 1000))));
const limitOf = (bucket: number): number => 2 ** (bucket / 4) / 1000;

const operators = { start: barrier(), histogram: allReduce<Uint32Array>('sum'), failures: allReduce<number>('sum') };

export const tasks = defineTasks(import.meta.url, {
  async load(task, { url, requests }: { url: string; requests: number }) {
    const { ops } = await task.group(operators);
    const histogram = new Uint32Array(BUCKETS);
    let failures = 0;
    await ops.start();
    for (let sent = 0; sent < requests; sent++) {
      const startedAt = performance.now();
      const response = await fetch(url, { signal: task.signal });
      await response.arrayBuffer();
      histogram[bucketOf(performance.now() - startedAt)]++;
      if (!response.ok) failures++;
    }
    return Promise.all([ops.histogram(histogram), ops.failures(failures)]);
  },
});

async function startServer(): Promise<string> {
  const server = createServer((_, response) => response.end('hello'));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

export default defineJob(async (driver) => {
  const [requests = 200, url = await startServer()] = driver.args;
  const input = () => ({ url, requests: Number(requests) });
  const [[histogram, failures]] = await driver.spawn(tasks.load, { count: TASKS, operators, input });

  const upTo = histogram.map((_, bucket) => histogram.subarray(0, bucket + 1).reduce((sum, count) => sum + count));
  const answers = upTo[BUCKETS - 1];
  const percentile = (share: number): number => limitOf(upTo.findIndex((count) => count >= share * answers));
  return { answers, failures, medianMs: percentile(0.5), p90Ms: percentile(0.9), p99Ms: percentile(0.99) };
});
