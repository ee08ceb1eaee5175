/** The process whose worker threads are a host's evaluators. Its own thread only holds the lifeline. */
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Worker } from 'node:worker_threads';
import { entryUrl } from '../entry-url.ts';
import { holdLifeline } from '../evaluator/lifeline.ts';
import type { EvaluatorBoot } from '../evaluator/protocol.ts';
import { MAX_THREADS, Switchboard } from '../pipes/switchboard.ts';
import type { ThreadData } from './evaluator-thread.ts';

export type ThreadCommand = { readonly start: EvaluatorBoot; readonly memoryMb?: number } | { readonly kill: string };
export interface ThreadExit {
  readonly id: string;
  readonly code: number;
  readonly problem?: string;
}

const { livenessTimeoutMs } = JSON.parse(readFileSync(0, 'utf8')) as { livenessTimeoutMs: number };
const lifeline = holdLifeline(livenessTimeoutMs);
const switchboard = new Switchboard();
const workers = new Map<string, Worker>();

function report(exit: ThreadExit): void {
  lifeline.write(`${JSON.stringify(exit)}\n`);
}

function start(boot: EvaluatorBoot, memoryMb: number | undefined): void {
  const { id } = boot;
  const thread = switchboard.admit();
  if (thread === undefined) {
    report({ id, code: 1, problem: `a host runs at most ${MAX_THREADS} threads` });
    return;
  }
  const worker = new Worker(entryUrl('evaluator-thread'), {
    workerData: { boot, thread, switchboard: switchboard.memory } satisfies ThreadData,
    resourceLimits: memoryMb === undefined ? undefined : { maxOldGenerationSizeMb: memoryMb },
  });
  let problem: string | undefined;
  workers.set(id, worker);
  worker.on('error', (error) => {
    problem = error.message;
  });
  worker.on('exit', (code) => {
    workers.delete(id);
    switchboard.dismiss(thread);
    report({ id, code, problem });
  });
}

createInterface({ input: lifeline }).on('line', (line) => {
  const command = JSON.parse(line) as ThreadCommand;
  if ('start' in command) start(command.start, command.memoryMb);
  else void workers.get(command.kill)?.terminate();
});
