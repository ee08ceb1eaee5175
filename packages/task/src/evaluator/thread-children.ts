import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isLinux, tryCall } from '@shoal/base';

const THREAD_ID = 0;
const HAS_SPAWNED = 1;
const REAP_POLLS = 100;
const REAP_POLL_MS = 2;

/**
 * The processes that one worker thread has started. They are in the process group that all the threads share, so they
 * are found in /proc, where Linux lists each thread's children. As under process isolation, detached ones are spared.
 * Any step may fail: a process may end at any moment or belong to another user, and not every system has /proc.
 */
export class ThreadChildren {
  private readonly cells: Int32Array;

  /** The thread and its host each make one, over the same memory. */
  constructor(readonly memory = new SharedArrayBuffer(8)) {
    this.cells = new Int32Array(memory);
  }

  /** Whether the thread has ever started a process asynchronously. */
  get any(): boolean {
    return Atomics.load(this.cells, HAS_SPAWNED) === 1;
  }

  /** To be called in the thread itself. */
  watch(): void {
    Atomics.store(this.cells, THREAD_ID, Number(fromProc(() => basename(readlinkSync('/proc/thread-self'))) ?? 0));
    subscribe('child_process', () => Atomics.store(this.cells, HAS_SPAWNED, 1));
  }

  /** Returns whether there were any, zombies included. */
  kill(): boolean {
    return killTrees(childrenOf(process.pid, Atomics.load(this.cells, THREAD_ID)));
  }

  /** Only the thread's own event loop can reap them. */
  async killAndReap(): Promise<void> {
    for (let polls = 0; polls < REAP_POLLS && this.kill(); polls++) await sleep(REAP_POLL_MS);
  }
}

/** The children of a thread that ends pass to the main thread, which starts none. Returns whether it has any. */
export function killOrphans(): boolean {
  return killTrees(childrenOf(process.pid, process.pid));
}

function killTrees(pids: readonly number[]): boolean {
  // A thread host leads its process group.
  const members = pids.filter((pid) => groupOf(pid) === process.pid);
  for (const pid of members) {
    // Stopped first, so that it starts no child after the listing.
    tryCall(() => process.kill(pid, 'SIGSTOP'));
    const threads = fromProc(() => readdirSync(`/proc/${pid}/task`)) ?? [];
    killTrees(threads.flatMap((thread) => childrenOf(pid, Number(thread))));
    tryCall(() => process.kill(pid, 'SIGKILL'));
  }
  return members.length > 0;
}

function fromProc<T>(read: () => T): T | undefined {
  return isLinux() ? tryCall(read) : undefined;
}

function childrenOf(pid: number, thread: number): number[] {
  const list = fromProc(() => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8')) ?? '';
  return list.match(/\d+/g)?.map(Number) ?? [];
}

function groupOf(pid: number): number {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? '';
  const [, , group] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return Number(group);
}
