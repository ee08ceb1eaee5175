import { styleText } from 'node:util';
import { ShoalError } from '@shoal/base';
import type { Logger } from '@shoal/driver';
import type { JobStatus } from '@shoal/status';
import { divertLines } from '@shoal/task';
import { dashboardChannel } from '../dashboard/channel.ts';
import { formatError } from '../presentation.ts';
import { reportFailedWrites } from '../standard-streams.ts';
import { liveView } from './live-view.ts';
import { type LogEntry, logAsJson, logAsText } from './log-formats.ts';
import { ProgressLines } from './progress-lines.ts';
import { Screen } from './screen.ts';

const NEWLINE = 10;

export interface ReportFlags {
  readonly quiet?: boolean;
  readonly logFormat?: 'text' | 'json';
}

/** All that `shoal run` says: the result on stdout, the rest on stderr in the form asked for, and both to its dashboard. */
export class Reporter {
  readonly dashboard = dashboardChannel();
  private readonly writeOut = process.stdout.write.bind(process.stdout);
  private readonly writeError = process.stderr.write.bind(process.stderr);
  private readonly isTerminal = process.stderr.isTTY === true && process.env.TERM !== 'dumb';
  private readonly colour = this.isTerminal && !process.env.NO_COLOR;
  private readonly progress = new ProgressLines();
  private readonly screen: Screen | undefined;
  private readonly flushes: (() => void)[] = [];
  private finished = false;

  constructor(private readonly flags: ReportFlags) {
    const { stdout, stderr } = process;
    const json = flags.logFormat === 'json';
    if (this.isTerminal && !json && !flags.quiet) this.screen = new Screen(stderr, this.writeError);
    for (const stream of [stdout, stderr]) {
      if (json || this.dashboard) this.flushes.push(divertLines(stream, (line) => this.onDriverLine(line)));
      if (!json) this.redirectToStderr(stream, this.dashboard ? stream.write : undefined);
    }
    reportFailedWrites((error) => this.log({ level: 'error', message: formatError(error), code: error.code }));
    process.on('exit', () => this.flush());
  }

  readonly logger: Logger = {
    info: (message) => this.log({ level: 'info', message }),
    warn: (message) => this.log({ level: 'warn', message }),
    output: (message, source) => this.log({ level: 'output', message, source }),
  };

  get showsStatus(): boolean {
    return !this.flags.quiet || this.dashboard !== undefined;
  }

  show(status: JobStatus): void {
    if (this.flags.quiet || this.finished) return;
    const { screen, colour } = this;
    screen?.show((columns, rows) => liveView(status, { columns, rows, colour }));
    const message = screen ? undefined : this.progress.lineFor(status, performance.now());
    if (message) this.print({ level: 'info', message, status });
  }

  /** Something that the user needs, also under --quiet. */
  announce(message: string): void {
    this.print({ level: 'info', message });
  }

  /** Entries from another process. They take one write, since a cluster's log comes in pages of thousands. */
  relay(entries: readonly LogEntry[]): Promise<unknown> {
    for (const entry of entries) this.dashboard?.logEntry(entry);
    this.screen?.beforeWrite(true);
    return new Promise((done) => this.writeError(entries.map((entry) => this.format(entry)).join(''), done));
  }

  private log(entry: LogEntry): void {
    this.dashboard?.logEntry(entry);
    if (entry.level !== 'info' || !this.flags.quiet) this.print(entry);
  }

  fail(error: unknown, interrupted: boolean): void {
    this.finish();
    const code = error instanceof ShoalError ? error.code : undefined;
    this.log({ level: 'error', message: interrupted ? 'Interrupted' : formatError(error), code });
    if (interrupted) this.dashboard?.end({ state: 'killed' });
    else this.dashboard?.fail(error);
  }

  async succeed(json: string): Promise<void> {
    this.dashboard?.end({ state: 'succeeded', json });
    this.finish();
    await new Promise((done) => this.writeOut(`${json}\n`, done));
  }

  /** What the job still writes goes straight to stderr. */
  close(): void {
    this.finish();
    process.stdout.write = process.stderr.write = this.writeError;
  }

  private finish(): void {
    this.finished = true;
    this.screen?.clear();
    this.flush();
  }

  private flush(): void {
    for (const flush of this.flushes) flush();
  }

  /** The driver is the user's own program, so what it writes reaches stderr at once and as it is. */
  private redirectToStderr(
    stream: NodeJS.WriteStream,
    copy: ((chunk: string | Uint8Array) => unknown) | undefined,
  ): void {
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
      copy?.(chunk);
      if (chunk.length > 0) this.screen?.beforeWrite(chunk.at(-1) === '\n' || chunk.at(-1) === NEWLINE);
      return this.writeError(chunk, ...(rest as []));
    };
  }

  private onDriverLine(message: string): void {
    const entry = { level: 'output', message } as const;
    this.dashboard?.logEntry(entry);
    if (this.flags.logFormat === 'json') this.print(entry);
  }

  private print(entry: LogEntry): void {
    this.screen?.beforeWrite(true);
    this.writeError(this.format(entry));
  }

  private format(entry: LogEntry): string {
    if (this.flags.logFormat === 'json') return logAsJson(entry);
    const text = logAsText(entry);
    const style = this.colour && ({ warn: 'yellow', error: 'red' } as const)[entry.level as 'warn' | 'error'];
    return style ? text.replace(/.+/, (title) => styleText(style, title, { validateStream: false })) : text;
  }
}
