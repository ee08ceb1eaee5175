/** The process whose worker threads are a host's evaluators. Its own thread only holds the lifeline. */
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { entryUrl } from '../entry-url.ts';
import { onEviction } from '../evaluator/eviction.ts';
import { holdLifeline, type LifelineBoot } from '../evaluator/lifeline.ts';
import { relayMoves } from '../evaluator/move-relay.ts';
import type { DriverMove, EvaluatorBoot } from '../evaluator/protocol.ts';
import { MAX_THREADS, Switchboard } from '../pipes/switchboard.ts';
import type { ThreadData } from './evaluator-thread.ts';

export type ThreadCommand =
  | { readonly start: EvaluatorBoot; readonly memoryMb?: number }
  | { readonly kill: string }
  | { readonly move: DriverMove };
export interface ThreadExit {
  readonly id: string;
  readonly code: number;
  readonly problem?: string;
}

const lifeline = holdLifeline(JSON.parse(readFileSync(0, 'utf8')) as LifelineBoot, (line) =>
  obey(line as ThreadCommand),
);
const switchboard = new Switchboard();
const workers = new Map<string, Worker>();
const relays = new Map<string, (move: DriverMove) => void>();
onEviction(() => {
  for (const worker of workers.values()) worker.postMessage('evict');
});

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
  if (boot.attempt !== undefined) relays.set(id, relayMoves(boot, worker));
  worker.on('error', (error) => {
    problem = error.message;
  });
  worker.on('exit', (code) => {
    workers.delete(id);
    relays.delete(id);
    switchboard.dismiss(thread);
    report({ id, code, problem });
  });
}

function obey(command: ThreadCommand): void {
  if ('start' in command) start(command.start, command.memoryMb);
  else if ('kill' in command) void workers.get(command.kill)?.terminate();
  else for (const relay of relays.values()) relay(command.move);
}
