import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, ShoalError, tryCall } from '@shoal/base';
import { unlessMissing } from '@shoal/base/store';
import type { Logger } from '@shoal/driver';
import { type LogLine, type LogPage, MASTER_SOURCE } from '../protocol/views.ts';

/** A job keeps its newest `segments` files, and a new one is begun when the last has `segmentBytes`. */
export const LOG_LIMITS = { segmentBytes: 16 * 2 ** 20, segments: 4 };
/** More than the largest report takes as JSON. */
const PAGE_BYTES = 4 * 2 ** 20;
const NEWLINE = 10;

/** One line of a file. `number` is that of the worker's report, by which a duplicate is dropped. */
type Batch = [time: number, sender: string, number: number, lines: (readonly [source: string, text: string])[]];

interface OpenLog {
  /** Each file is named after its offset in the whole log. */
  readonly starts: number[];
  end: number;
  readonly lastReports: Map<string, number>;
}

/** The output of every job, in a folder each. */
export class JobLogs {
  private readonly logs = new Map<string, OpenLog>();
  /** In every cursor, because another master's offsets mean nothing here. */
  private readonly logSetId: string;

  constructor(
    private readonly folder: string,
    private readonly logger: Logger,
    private readonly limits = LOG_LIMITS,
  ) {
    const mark = join(folder, '.edition');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!existsSync(mark)) writeFileSync(mark, randomUUID().slice(0, 8));
    this.logSetId = readFileSync(mark, 'utf8');
  }

  /** Throws if the lines are lost. `admit` may refuse them, given their size and that of the log so far. */
  append(
    jobId: string,
    sender: string,
    number: number,
    lines: Batch[3],
    admit?: (bytes: number, heldBytes: number) => void,
  ): void {
    try {
      const log = this.open(jobId);
      const { starts, lastReports } = log;
      if (number > 0 && number <= (lastReports.get(sender) ?? 0)) return;
      const bytes = Buffer.from(`${JSON.stringify([Date.now(), sender, number, lines] satisfies Batch)}\n`);
      admit?.(bytes.length, log.end - (starts[0] ?? 0));
      if (starts.length === 0) mkdirSync(join(this.folder, jobId), { recursive: true });
      if (starts.length === 0 || log.end - starts[starts.length - 1] >= this.limits.segmentBytes) starts.push(log.end);
      if (starts.length > this.limits.segments) rmSync(this.pathOf(jobId, starts.shift() as number));
      appendFileSync(this.pathOf(jobId, starts[starts.length - 1]), bytes);
      log.end += bytes.length;
      lastReports.set(sender, number);
    } catch (error) {
      this.logs.delete(jobId);
      this.logger.warn(`lost ${lines.length} lines of the log of job ${jobId}: ${messageOf(error)}`);
      throw new ShoalError('WRITE_FAILED', `the master cannot write the job's log: ${messageOf(error)}`);
    }
  }

  async read(jobId: string, cursor = ''): Promise<Pick<LogPage, 'lines' | 'cursor' | 'dropped'>> {
    const log = this.open(jobId);
    const { starts, end } = log;
    const [logSetId, place] = cursor.split('.');
    const wanted = logSetId === this.logSetId ? Math.min(Math.max(Math.trunc(Number(place)) || 0, 0), end) : 0;
    const offset = Math.max(wanted, starts[0] ?? 0);
    const lines: LogLine[] = [];
    if (offset > wanted) {
      const text = `the log outgrew its limit, so ${offset - wanted} bytes of it were dropped here`;
      lines.push({ time: Date.now(), source: MASTER_SOURCE, text });
    }
    let next = offset;
    if (offset < end) {
      const index = starts.findLastIndex((start) => start <= offset);
      const length = Math.min(PAGE_BYTES, (starts[index + 1] ?? end) - offset);
      const bytes = await readPart(this.pathOf(jobId, starts[index]), offset - starts[index], length);
      if (!bytes && starts[0] > offset) return this.read(jobId, cursor);
      const whole = bytes?.subarray(0, bytes.lastIndexOf(NEWLINE) + 1) ?? Buffer.alloc(0);
      for (const [time, , , batch] of parseBatches(whole)) {
        for (const [source, text] of batch) lines.push({ time, source, text });
      }
      next += whole.length || length;
    }
    return { lines, cursor: `${this.logSetId}.${next}`, dropped: offset > wanted || undefined };
  }

  isEnd(jobId: string, cursor: string): boolean {
    return cursor === `${this.logSetId}.${this.open(jobId).end}`;
  }

  /** Removes the logs of every other job. */
  keepOnly(isKept: (jobId: string) => boolean): void {
    for (const jobId of readdirSync(this.folder)) if (!jobId.startsWith('.') && !isKept(jobId)) this.remove(jobId);
  }

  remove(jobId: string): void {
    this.logs.delete(jobId);
    rmSync(join(this.folder, jobId), { recursive: true, force: true });
  }

  private open(jobId: string): OpenLog {
    const known = this.logs.get(jobId);
    if (known) return known;
    const folder = join(this.folder, jobId);
    const starts = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^\d+$/.test(name)).map(Number);
    const log = { starts: starts.sort((a, b) => a - b), end: 0, lastReports: new Map<string, number>() };
    const last = starts.at(-1);
    if (last !== undefined) {
      const bytes = readFileSync(this.pathOf(jobId, last));
      const length = bytes.lastIndexOf(NEWLINE) + 1;
      // A master that was killed in mid-write left half a batch, which its worker will send again.
      if (length < bytes.length) truncateSync(this.pathOf(jobId, last), length);
      for (const [, sender, number] of parseBatches(bytes.subarray(0, length))) log.lastReports.set(sender, number);
      log.end = last + length;
    }
    this.logs.set(jobId, log);
    return log;
  }

  private pathOf(jobId: string, start: number): string {
    return join(this.folder, jobId, String(start));
  }
}

/** Undefined if the file has gone. */
async function readPart(path: string, position: number, length: number): Promise<Buffer | undefined> {
  const file = await unlessMissing(open(path));
  try {
    const part = await file?.read({ buffer: Buffer.allocUnsafe(length), position });
    return part?.buffer.subarray(0, part.bytesRead);
  } finally {
    await file?.close();
  }
}

/** Skips what a power cut has damaged, and what a made-up cursor cuts in two. */
function parseBatches(bytes: Buffer): Batch[] {
  const lines = String(bytes).split('\n').filter(Boolean);
  return lines.map((line) => tryCall<Batch>(() => JSON.parse(line))).filter((batch) => batch !== undefined);
}
