import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { EvaluatorBoot } from '../evaluator/protocol.ts';
import { serveDriver } from '../evaluator/remote.ts';
import { Switchboard } from '../pipes/switchboard.ts';

export interface ThreadData {
  readonly boot: EvaluatorBoot;
  readonly thread: number;
  readonly switchboard: SharedArrayBuffer;
}

const { boot, thread, switchboard } = workerData as ThreadData;
await serveDriver(boot, parentPort as MessagePort, { number: thread, switchboard: new Switchboard(switchboard) });
