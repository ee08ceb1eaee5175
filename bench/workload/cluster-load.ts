/**
 * cluster-load.ts MASTER TOKEN_FILE WORKERS SECONDS: simulated workers and jobs against a real master. They use the real
 * links and protocol, but an evaluator ends as soon as it is told to start. Prints what it measured as JSON.
 */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { bundleJob } from '../../packages/bundle/src/bundle-job.ts';
import { ClusterClient } from '../../packages/cluster/src/client/client.ts';
import { Subscriber } from '../../packages/cluster/src/client/subscriber.ts';
import { findEndpoint } from '../../packages/cluster/src/protocol/endpoint.ts';
import { MasterLink } from '../../packages/cluster/src/protocol/master-link.ts';
import type { ToWorker } from '../../packages/cluster/src/protocol/messages.ts';
import { ReportQueue } from '../../packages/cluster/src/worker/report-queue.ts';
import { DEFAULT_TUNING } from '../../packages/task/src/tuning.ts';

export interface LoadResult {
  joinMs: number;
  /** One for each second. */
  grantsPerSecond: number[];
  workersAtEnd: number;
  workersUsed: number;
  masterMegabytes: number;
}

const JOBS = 10;
const REQUESTS_PER_JOB = 400;
const PATIENCE_MS = 30_000;
const WARM_UP_MS = 2000;
const FINISHED = { reason: 'exited with code 0', clean: true };

const [master, tokenFile, workers, seconds] = process.argv.slice(2);
const options = { master, token: readFileSync(tokenFile, 'utf8') };
const endpoint = findEndpoint(options);
const used = new Set<string>();
let cycles = 0;

function join(number: number): Promise<unknown> {
  const id = `simulated-${number}`;
  const spec = { id, host: id, location: `/rack${number % 25}`, capacity: { cpus: 8, memoryMb: 16_384 } };
  const reports = new ReportQueue((report) => link.call('report', report));
  const link = new MasterLink<ToWorker>(endpoint, {
    connectTimeoutMs: PATIENCE_MS,
    reconnectTimeoutMs: 0,
    event(order): void {
      if (order.type !== 'start') return;
      used.add(id);
      reports.exit(order.key, FINISHED);
    },
  });
  return link.call('register', { ...spec, address: '', leaving: false, processes: [], jobs: [] });
}

async function runJob(number: number, bundle: Awaited<ReturnType<typeof bundleJob>>): Promise<void> {
  const id = `load-${number}`;
  const driver = { host: '127.0.0.1', port: 1, secure: false };
  const times = { livenessTimeoutMs: 10_000, reconnectTimeoutMs: 10_000, waitReportMs: 1000 };
  const boot = { token: id.padEnd(32, '.'), driver, tuning: DEFAULT_TUNING, ...times };
  let requested = 0;
  const request = (): void => void job.launch([`evaluator-${++requested}`], { count: 1 });
  const job = new Subscriber(
    endpoint,
    PATIENCE_MS,
    { id, settings: { name: id, bundle: bundle.id }, boot, isolation: 'process', failoverMs: 0 },
    {
      exit(evaluatorId, { clean, reason }): void {
        if (!clean) throw new Error(`${evaluatorId} ${reason}`);
        cycles++;
        request();
      },
      output(): void {},
      offer(): void {},
    },
  );
  await job.open(bundle);
  while (requested < REQUESTS_PER_JOB) request();
}

const joining = performance.now();
await new PQueue({ concurrency: 100 }).addAll(Array.from({ length: Number(workers) }, (_, index) => () => join(index)));
const joinMs = performance.now() - joining;
const bundle = await bundleJob('examples/two-groups.ts');
await Promise.all(Array.from({ length: JOBS }, (_, index) => runJob(index, bundle)));
await sleep(WARM_UP_MS);

const grantsPerSecond: number[] = [];
while (grantsPerSecond.length < Number(seconds)) {
  const [since, before] = [performance.now(), cycles];
  await sleep(1000);
  grantsPerSecond.push(((cycles - before) * 1000) / (performance.now() - since));
}
const client = new ClusterClient(options);
const [{ points }] = await client.metrics('latest', { prefix: 'shoal_master_memory' });
const result: LoadResult = {
  joinMs,
  grantsPerSecond,
  workersAtEnd: (await client.master()).workers,
  workersUsed: used.size,
  masterMegabytes: points[0].value / 2 ** 20,
};
console.log(JSON.stringify(result));
process.exit();
