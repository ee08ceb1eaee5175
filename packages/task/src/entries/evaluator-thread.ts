import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { EvaluatorBoot } from '../evaluator/protocol.ts';
import { serveDriver } from '../evaluator/remote.ts';
import { ThreadChildren } from '../evaluator/thread-children.ts';
import { Switchboard } from '../transport/switchboard.ts';

export interface ThreadData {
  readonly boot: EvaluatorBoot;
  readonly thread: number;
  readonly switchboard: SharedArrayBuffer;
  readonly children: SharedArrayBuffer;
}

const { boot, thread, switchboard, children: memory } = workerData as ThreadData;
const children = new ThreadChildren(memory);
children.watch();
const place = { number: thread, switchboard: new Switchboard(switchboard) };
await serveDriver(boot, parentPort as MessagePort, place, () => children.killAndReap());
