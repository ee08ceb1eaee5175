/** The driver writes its trace in the head's Pod, and the command copies it as it grows. */
import { setTimeout as sleep } from 'node:timers/promises';
import { TraceFile, traceError } from '@shoal/status/trace';
import type { RpcClient } from '@shoal/wire';
import type { HeadCalls } from './pod.ts';

const POLL_MS = 1000;

export class TraceCopy {
  /** Resolves after `finish`. Rejects if the file cannot be written, or the head has been out of reach for too long. */
  readonly ended: Promise<void>;
  private readonly finishing = new AbortController();

  constructor(
    path: string,
    private readonly head: RpcClient<HeadCalls>,
  ) {
    this.ended = this.copy(path).catch((cause) => Promise.reject(traceError(path, cause)));
  }

  /** Resolves once the copy has all that was written before this call. */
  finish(): Promise<void> {
    this.finishing.abort();
    return this.ended;
  }

  private async copy(path: string): Promise<void> {
    const { signal } = this.finishing;
    const file = new TraceFile(path);
    try {
      for (;;) {
        const isLast = signal.aborted;
        const events = await this.head.call('readTrace', file.length);
        if (events) file.append(events);
        else if (isLast) return;
        else await sleep(POLL_MS, undefined, { signal, ref: false }).catch(() => {});
      }
    } finally {
      file.close();
    }
  }
}
