import { createHash } from 'node:crypto';
import { getOrInsert } from '@shoal/base';
import { type Contact, hostClock, SPAN, SPAN_LENGTH, type SpanBatch } from '@shoal/task';
import { ClockOffset } from './clock-offset.ts';
import { TraceFile, type TraceTarget, traceError } from './trace-file.ts';

/** Trace viewers run out of memory not far beyond this. */
const MAX_TRACE_BYTES = 2 ** 30;
const MAX_MESSAGE_LENGTH = 2000;

interface TracedTask {
  readonly id: string;
  readonly evaluator: { readonly id: string; readonly host: string };
}

interface Track {
  /** The fields that put an event on it. */
  readonly address: string;
  /** Where its last span ends, in nanoseconds. */
  end: number;
}

/** Turns spans into Chrome trace events: a process per evaluator, and in it a track per task. A failed write throws. */
export class TraceWriter {
  readonly now = hostClock();
  private file: TraceFile | undefined;
  private readonly offsets = new Map<string, ClockOffset>();
  private readonly named = new WeakSet<TracedTask['evaluator']>();
  /** By row. A task's calls overlap only if it makes several at once, and those go on further rows. */
  private readonly tracks = new WeakMap<TracedTask, Track[]>();
  private pending = '';

  constructor(
    private readonly target: TraceTarget,
    private readonly logger: { warn(message: string): void },
  ) {
    this.file = new TraceFile(target.path);
  }

  addSpans(
    { contact, task }: { contact: Contact; task: TracedTask | undefined },
    { labels, spans, clock }: SpanBatch,
  ): void {
    const offset = getOrInsert(this.offsets, contact.machine, () => new ClockOffset());
    const shift = offset.update(clock, this.now()) - this.target.origin;
    if (!task || !this.file) return;
    const kinds = labels.map(({ row, operator, kind, ...args }) => {
      const track = this.trackOf(task, row);
      const names = `"name":${JSON.stringify(operator)},"cat":${JSON.stringify(kind)}`;
      return { track, head: `,\n{"ph":"X",${track.address},${names},"args":${JSON.stringify(args).slice(0, -1)}` };
    });
    for (let at = 0; at < spans.length; at += SPAN_LENGTH) {
      const { track, head } = kinds[spans[at + SPAN.label]];
      // A better offset must not move a span into the one before it.
      const start = Math.max(track.end, Math.round(1e6 * (spans[at + SPAN.start] + shift)));
      track.end = Math.max(start, Math.round(1e6 * (spans[at + SPAN.end] + shift)));
      const waited = Math.min(track.end - start, Math.round(1e6 * spans[at + SPAN.waited]));
      this.pending +=
        `${head},"round":${spans[at + SPAN.round]},"sentBytes":${spans[at + SPAN.sent]},` +
        `"receivedBytes":${spans[at + SPAN.received]},"waitedUs":${waited / 1000}` +
        `${spans[at + SPAN.failed] ? ',"failed":true' : ''}},"ts":${start / 1000},"dur":${(track.end - start) / 1000}}`;
    }
    this.flush();
  }

  /** Marks when the driver heard that a task had started or ended. */
  addMark(task: TracedTask, name: string, message?: string): void {
    if (!this.file) return;
    const { address } = this.trackOf(task, 0);
    const ts = Math.round(1000 * (this.now() - this.target.origin));
    const args = JSON.stringify({ message: message?.slice(0, MAX_MESSAGE_LENGTH) });
    this.pending += `,\n{"ph":"i","s":"t",${address},"name":"${name}","cat":"task","ts":${ts},"args":${args}}`;
    this.flush();
  }

  close(): void {
    const { file } = this;
    this.file = undefined;
    try {
      file?.close();
    } catch (cause) {
      throw traceError(this.target.path, cause);
    }
  }

  private trackOf(task: TracedTask, row: number): Track {
    const tracks = getOrInsert(this.tracks, task, () => []);
    if (tracks[row]) return tracks[row];
    const { evaluator } = task;
    const pid = Number(evaluator.id.split('-').at(-1));
    // Derived from names, so that a restarted driver carries on in the same tracks.
    const tid = (createHash('sha256').update(`${pid} ${task.id}`).digest().readUInt32BE() >>> 2) + row + 1;
    const describe = (event: object): void => {
      this.pending += `,\n${JSON.stringify({ ph: 'M', pid, ...event })}`;
    };
    if (!this.named.has(evaluator)) {
      this.named.add(evaluator);
      describe({ name: 'process_name', args: { name: `${evaluator.id} on ${evaluator.host}` } });
    }
    describe({ tid, name: 'thread_name', args: { name: row === 0 ? task.id : `${task.id} (${row + 1})` } });
    tracks[row] = { address: `"pid":${pid},"tid":${tid}`, end: 0 };
    return tracks[row];
  }

  /** Nothing is held back, so a failure is known before the job has a result. */
  private flush(): void {
    const { file, pending } = this;
    const { path } = this.target;
    this.pending = '';
    if (!file || !pending) return;
    if (file.length + pending.length > MAX_TRACE_BYTES) {
      this.logger.warn(`the trace in ${path} ends here: it has reached its limit of 1 GiB`);
      this.close();
      return;
    }
    try {
      file.append(pending);
    } catch (cause) {
      this.close();
      throw traceError(path, cause);
    }
  }
}
