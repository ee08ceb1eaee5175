import { BroadcastChannel } from 'node:worker_threads';
import { accountFor } from '../values/shared-memory.ts';
import type { FrameSink } from './frame.ts';
import { OUTBOX_BYTES, Outbox } from './outbox.ts';
import type { Pipe } from './pipe.ts';
import type { Poller } from './poller.ts';
import { nextRingBytes, ringAt } from './ring.ts';
import { RingPipe } from './ring-pipe.ts';
import { RingReader } from './ring-reader.ts';
import type { ThreadTable } from './thread-table.ts';

export interface ThreadPlace {
  readonly number: number;
  readonly table: ThreadTable;
}

interface Offer {
  readonly from: number;
  /** An outbox follows its ring. */
  readonly kind: 'ring' | 'outbox';
  readonly memory: SharedArrayBuffer;
}

/** How the threads of a process meet: the writer of a ring posts it to its reader, and a futex wakes either. */
export class ThreadRings {
  private readonly pipes = new Map<number, RingPipe>();
  private readonly readers = new Map<number, RingReader>();
  private readonly mailbox: BroadcastChannel;
  private outbox: Outbox | undefined = undefined;
  private closed = false;

  constructor(
    private readonly place: ThreadPlace,
    private readonly poller: Poller,
    sink: FrameSink,
    private readonly segmentBytes: number,
  ) {
    this.mailbox = new BroadcastChannel(mailboxOf(place.number));
    this.mailbox.onmessage = (event) => {
      const { from, kind, memory } = (event as { data: Offer }).data;
      if (kind === 'outbox') {
        this.readers.get(from)?.useOutbox(accountFor(memory));
        return;
      }
      const reader = new RingReader(ringAt(accountFor(memory)), sink, () => place.table.wake(from));
      this.readers.set(from, reader);
      poller.addReader(reader);
      this.dropDeadThreads();
    };
    void this.listen();
  }

  pipeTo(thread: number): Pipe {
    const known = this.pipes.get(thread);
    if (known) return known;
    // Closing a ring delivers its frames, which must not happen in the middle of a call.
    setImmediate(() => this.dropDeadThreads());
    const memory = accountFor(new SharedArrayBuffer(nextRingBytes(this.pipes.size)));
    this.offer(thread, 'ring', memory);
    const wake = (): void => this.place.table.wake(thread);
    const pipe = new RingPipe(ringAt(memory), this.segmentBytes, this.poller, wake, () => {
      this.outbox ??= new Outbox(accountFor(new SharedArrayBuffer(OUTBOX_BYTES)));
      this.offer(thread, 'outbox', this.outbox.buffer as SharedArrayBuffer);
      return this.outbox;
    });
    this.pipes.set(thread, pipe);
    return pipe;
  }

  close(): void {
    this.closed = true;
    this.mailbox.close();
    for (const pipe of this.pipes.values()) pipe.close();
  }

  private offer(thread: number, kind: Offer['kind'], memory: SharedArrayBuffer): void {
    const mailbox = new BroadcastChannel(mailboxOf(thread));
    mailbox.postMessage({ from: this.place.number, kind, memory } satisfies Offer);
    mailbox.close();
  }

  private async listen(): Promise<void> {
    while (!this.closed) {
      await this.place.table.woken(this.place.number);
      this.poller.wake();
    }
  }

  private dropDeadThreads(): void {
    const { table } = this.place;
    for (const [thread, reader] of this.readers) {
      if (table.isAlive(thread)) continue;
      this.readers.delete(thread);
      this.poller.removeReader(reader);
    }
    for (const [thread, pipe] of this.pipes) {
      if (table.isAlive(thread)) continue;
      this.pipes.delete(thread);
      pipe.close();
    }
  }
}

function mailboxOf(thread: number): string {
  return `shoal thread ${thread}`;
}
