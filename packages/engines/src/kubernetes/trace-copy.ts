/** The driver writes its trace in the head's Pod, and the command copies it as it grows. */
import { setTimeout as sleep } from 'node:timers/promises';
import { createTrace, readEvents, TraceFile, type TraceTarget, traceError } from '@shoal/status/trace';
import { dial, type Link, RpcClient, serveCalls, type TcpAddress } from '@shoal/wire';

export const TRACE_IDENTITY = 'trace';

const POD_PATH = '/tmp/shoal-trace.json';
const CHUNK_BYTES = 2 ** 20;
const POLL_MS = 1000;
const SILENCE_MS = 15_000;

interface TraceCalls {
  /** Both files begin alike, so the copy's length is where to go on. */
  read: [offset: number, events: string];
}

export function createPodTrace(): TraceTarget {
  return createTrace(POD_PATH);
}

export function serveTrace(link: Link): void {
  const answer = async (_: string, offset: unknown): Promise<string> =>
    readEvents(POD_PATH, Number(offset), CHUNK_BYTES);
  serveCalls(link, { answer }).start(SILENCE_MS);
}

export class TraceCopy {
  /** Resolves after `finish`. Rejects if the file cannot be written, or the head has been out of reach for too long. */
  readonly ended: Promise<void>;
  private readonly head: RpcClient<TraceCalls>;
  private readonly finishing = new AbortController();

  constructor(path: string, address: TcpAddress, token: string, giveUpAfterMs: number) {
    const connect = (signal?: AbortSignal): Promise<Link> => dial(address, token, { identity: TRACE_IDENTITY, signal });
    this.head = new RpcClient({ connect, giveUpAfterMs, silenceMs: SILENCE_MS });
    this.ended = this.copy(path).catch((cause) => Promise.reject(traceError(path, cause)));
  }

  /** Resolves once the copy has all that was written before this call. */
  finish(): Promise<void> {
    this.finishing.abort();
    return this.ended;
  }

  close(): void {
    this.head.close();
  }

  private async copy(path: string): Promise<void> {
    const { signal } = this.finishing;
    const file = new TraceFile(path);
    try {
      for (;;) {
        const isLast = signal.aborted;
        const events = await this.head.call('read', file.length);
        if (events) file.append(events);
        else if (isLast) return;
        else await sleep(POLL_MS, undefined, { signal, ref: false }).catch(() => {});
      }
    } finally {
      file.close();
    }
  }
}
