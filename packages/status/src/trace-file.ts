import { closeSync, constants, fstatSync, ftruncateSync, openSync, readSync, writeFileSync, writeSync } from 'node:fs';
import { messageOf, ShoalError } from '@shoal/base';
import { hostClock } from '@shoal/task';

const HEAD = '{"displayTimeUnit":"ms","traceEvents":[';
const FIRST_EVENT = '\n{"ph":"M","pid":0,"name":"process_name","args":{"name":"driver"}}';
const TAIL = '\n]}\n';
/** How any trace in this format begins, whoever wrote it. */
const LOOKS_LIKE_A_TRACE = /^\s*(\{.*"traceEvents"|$)/s;

/** Where a trace goes. It is plain data, so that each driver of a job can be given it. */
export interface TraceTarget {
  readonly path: string;
  /** The trace's time zero, on this host's clock. */
  readonly origin: number;
}

/** Starts an empty trace. It replaces an earlier trace, and no other kind of file. */
export function createTrace(path: string): TraceTarget {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NONBLOCK);
    if (!fstatSync(descriptor).isFile()) throw new Error('it is not a regular file');
    const start = Buffer.alloc(256);
    const text = start.toString('utf8', 0, readSync(descriptor, start, { position: 0 }));
    if (!LOOKS_LIKE_A_TRACE.test(text)) throw new Error('it exists, and is not a trace');
    ftruncateSync(descriptor);
    writeFileSync(descriptor, HEAD + FIRST_EVENT + TAIL);
    return { path, origin: hostClock()() };
  } catch (cause) {
    const { syscall } = cause as NodeJS.ErrnoException;
    throw traceError(path, cause, syscall === 'write' ? 'WRITE_FAILED' : 'INVALID_ARGUMENT');
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function traceError(path: string, cause: unknown, code: ShoalError['code'] = 'WRITE_FAILED'): ShoalError {
  return new ShoalError(code, `cannot write a trace to ${path}: ${messageOf(cause)}`);
}

/** The whole events from byte `offset` on, as `append` takes them, in a trace that may be growing. */
export function readEvents(path: string, offset: number, maxBytes: number): string {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(Math.max(0, Math.min(fstatSync(descriptor).size - offset, maxBytes)));
    const text = bytes.toString('utf8', 0, readSync(descriptor, bytes, { position: offset }));
    return text.slice(0, Math.max(0, text.lastIndexOf(',\n'), text.lastIndexOf(TAIL)));
  } finally {
    closeSync(descriptor);
  }
}

/** Adds events to a trace. Each write replaces the closing brackets and ends with them, so the file is always JSON. */
export class TraceFile {
  private readonly descriptor: number;
  /** Without the closing brackets. */
  length: number;

  constructor(path: string) {
    this.descriptor = openSync(path, 'r+');
    this.length = this.lastWholeEvent();
    this.seal();
  }

  /** Each of `events` begins with a comma and a newline. If they do not fit on the disk, none is added. */
  append(events: string): void {
    const bytes = Buffer.from(events + TAIL);
    try {
      for (let done = 0; done < bytes.length; ) {
        done += writeSync(this.descriptor, bytes, done, bytes.length - done, this.length + done);
      }
    } catch (error) {
      this.seal();
      throw error;
    }
    this.length += bytes.length - TAIL.length;
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private seal(): void {
    writeSync(this.descriptor, TAIL, this.length);
    ftruncateSync(this.descriptor, this.length + TAIL.length);
  }

  /** An earlier driver may have been killed half way through a write. */
  private lastWholeEvent(): number {
    const { size } = fstatSync(this.descriptor);
    const end = Buffer.alloc(Math.min(size, 2 ** 16));
    readSync(this.descriptor, end, 0, end.length, size - end.length);
    return size - end.length + Math.max(end.lastIndexOf(',\n'), end.lastIndexOf(TAIL));
  }
}
