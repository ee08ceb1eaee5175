import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { entryUrl } from '../entry-url.ts';
import type { EvaluatorBoot } from '../evaluator/protocol.ts';
import { serveDriver } from '../evaluator/remote.ts';

const boot = JSON.parse(readFileSync(0, 'utf8')) as EvaluatorBoot;
new Worker(entryUrl('lifeline-thread'), {
  workerData: boot.livenessTimeoutMs,
  execArgv: [],
  stdout: true,
  stderr: true,
});
await serveDriver(boot);
