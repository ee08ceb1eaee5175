import { Worker } from 'node:worker_threads';
import { entryUrl } from '@shoal/base';
import type { LifelineBoot } from './lifeline.ts';

/** Gives the lifeline of this process a thread of its own. */
export function startLifeline(boot: LifelineBoot): Worker {
  return new Worker(entryUrl('lifeline-thread'), { workerData: boot, execArgv: [], stdout: true, stderr: true });
}
