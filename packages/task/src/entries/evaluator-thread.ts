import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { EvaluatorBoot } from '../evaluator/protocol.ts';
import { serveDriver } from '../evaluator/remote.ts';
import { ThreadChildren } from '../evaluator/thread-children.ts';
import { ThreadTable } from '../transport/thread-table.ts';

export interface ThreadData {
  readonly boot: EvaluatorBoot;
  readonly thread: number;
  readonly table: SharedArrayBuffer;
  readonly children: SharedArrayBuffer;
}

const { boot, thread, table, children: memory } = workerData as ThreadData;
const children = new ThreadChildren(memory);
children.watch();
const place = { number: thread, table: new ThreadTable(table) };
await serveDriver(boot, parentPort as MessagePort, place, () => children.killAndReap());
