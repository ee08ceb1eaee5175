/** The process whose worker threads are a host's evaluators. Its own thread only holds the lifeline. */
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { entryUrl, hideAllocatorSettings, jsonLine } from '@shoal/base';
import { onEviction } from '../evaluator/eviction.ts';
import { setHeapStartFlag } from '../evaluator/heap-start.ts';
import { holdLifeline, type LifelineBoot } from '../evaluator/lifeline.ts';
import { relayNotices } from '../evaluator/notice-relay.ts';
import type { AgentNotice, EvaluatorBoot } from '../evaluator/protocol.ts';
import { killOrphans, ThreadChildren } from '../evaluator/thread-children.ts';
import { MAX_THREADS, ThreadTable } from '../transport/thread-table.ts';
import type { ThreadData } from './evaluator-thread.ts';

export type ThreadCommand =
  { readonly start: EvaluatorBoot; readonly memoryMb?: number } | { readonly kill: string } | AgentNotice;
export interface ThreadExit {
  readonly id: string;
  readonly code: number;
  readonly problem?: string;
  /** As in `Exit`. */
  readonly ownFault?: boolean;
  /** The thread is in a native call. It runs no more JavaScript, but its links stay open. */
  readonly stuck?: boolean;
  /** It may have left behind what only the end of this process removes: itself, zombies or daemons. */
  readonly leftovers?: boolean;
}

/** A thread in a native call cannot be stopped. After this long it is given up, so that the others can go on. */
const THREAD_STOP_MS = 2000;

hideAllocatorSettings();
const lifeline = holdLifeline(JSON.parse(readFileSync(0, 'utf8')) as LifelineBoot, (line) =>
  handle(line as ThreadCommand),
);
setHeapStartFlag();
const table = new ThreadTable();
const kills = new Map<string, () => void>();
const relays = new Map<string, (notice: AgentNotice) => void>();
// A thread gets no signals.
onEviction(() => handle({ evict: { drainMs: 0 } }));

function report(exit: ThreadExit): void {
  lifeline.write(jsonLine(exit));
}

function start(boot: EvaluatorBoot, memoryMb: number | undefined): void {
  const { id } = boot;
  const thread = table.add();
  if (thread === undefined) {
    report({ id, code: 1, problem: `a host runs at most ${MAX_THREADS} threads` });
    return;
  }
  const children = new ThreadChildren();
  const worker = new Worker(entryUrl('evaluator-thread'), {
    workerData: { boot, thread, table: table.memory, children: children.memory } satisfies ThreadData,
    resourceLimits: memoryMb === undefined ? undefined : { maxOldGenerationSizeMb: memoryMb },
  });
  let problem: string | undefined;
  let stopTimer: NodeJS.Timeout | undefined;
  kills.set(id, () => {
    void worker.terminate();
    // This also ends a synchronous call that waits for one of them.
    children.kill();
    stopTimer ??= setTimeout(() => report({ id, code: 1, stuck: true, leftovers: true }), THREAD_STOP_MS);
  });
  relays.set(id, relayNotices(boot, worker));
  worker.on('error', (error) => {
    problem = error.message;
  });
  worker.on('exit', (code) => {
    clearTimeout(stopTimer);
    kills.delete(id);
    relays.delete(id);
    table.remove(thread);
    report({ id, code, problem, ownFault: problem !== undefined, leftovers: killOrphans() || children.any });
  });
}

function handle(command: ThreadCommand): void {
  if ('start' in command) start(command.start, command.memoryMb);
  else if ('kill' in command) kills.get(command.kill)?.();
  else for (const relay of relays.values()) relay(command);
}
