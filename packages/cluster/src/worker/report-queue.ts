import { Fifo } from '@shoal/base';
import type { Exit } from '@shoal/host';
import type { ProcessKey } from '../protocol/messages.ts';
import type { Params } from '../protocol/schemas.ts';
import { MASTER_SOURCE } from '../protocol/views.ts';

/** In characters. A longer line goes in pieces. */
export const REPORT_LIMITS = { line: 2 ** 18, report: 2 ** 18, backlog: 2 ** 26 };
/** What a line costs beyond its text. */
const LINE_WEIGHT = 16;

type Report = Params<'report'>;
type Item = { readonly line: Report['lines'][number] } | { readonly exit: Report['exits'][number] };

/** Takes output and exits to the master in order, one report at a time, and holds them while there is no master. */
export class ReportQueue {
  private readonly items = new Fifo<Item>();
  private backlog = 0;
  /** For each job, the lines that had no room. */
  private readonly dropped = new Map<string, number>();
  private lastNumber = 0;
  private sending: Promise<void> | undefined;

  /** `deliver` resolves once the master has recorded the report. If it rejects, there is no master any more. */
  constructor(
    private readonly deliver: (report: Report) => Promise<void>,
    private readonly limits = REPORT_LIMITS,
  ) {}

  line(jobId: string, source: string, text: string): void {
    if (this.backlog + text.length > this.limits.backlog) {
      this.dropped.set(jobId, (this.dropped.get(jobId) ?? 0) + 1);
      return;
    }
    this.reportDropped(jobId);
    let start = 0;
    do {
      this.add({ line: [jobId, source.slice(0, 256), text.slice(start, start + this.limits.line)] });
      start += this.limits.line;
    } while (start < text.length);
  }

  exit([jobId, id]: ProcessKey, exit: Exit): void {
    this.reportDropped(jobId);
    this.add({ exit: [jobId, id, exit] });
  }

  async flushed(): Promise<void> {
    await this.sending;
  }

  private reportDropped(jobId: string): void {
    const count = this.dropped.get(jobId);
    if (!this.dropped.delete(jobId)) return;
    this.add({
      line: [jobId, MASTER_SOURCE, `${count} lines were dropped: they came faster than the master took them`],
    });
  }

  private add(item: Item): void {
    this.items.push(item);
    this.backlog += weightOf(item);
    this.sending ??= this.sendAll().catch(() => {});
  }

  private async sendAll(): Promise<void> {
    await new Promise(setImmediate);
    while (this.items.length > 0) {
      const report: Report = { number: ++this.lastNumber, lines: [], exits: [] };
      let weight = 0;
      while (this.items.length > 0 && weight < this.limits.report) {
        const item = this.items.shift() as Item;
        weight += weightOf(item);
        if ('line' in item) report.lines.push(item.line);
        else report.exits.push(item.exit);
      }
      await this.deliver(report);
      this.backlog -= weight;
    }
    this.sending = undefined;
  }
}

function weightOf(item: Item): number {
  return 'line' in item ? LINE_WEIGHT + item.line[1].length + item.line[2].length : LINE_WEIGHT;
}
