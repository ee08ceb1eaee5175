import { deferred } from '@shoal/base';
import { interceptLogger, type Logger } from '@shoal/driver';
import { finalSnapshot, type JobEnding } from '@shoal/status';
import { describeFailure } from '@shoal/status/failure';
import { EXIT } from '../exit-codes.ts';
import type { LogEntry } from '../terminal/log-formats.ts';
import { CHILD_VARIABLE, type FromChild, type Progress, type ToChild } from './protocol.ts';

/** How a run tells its dashboard, in the parent process, what happens. */
export class DashboardChannel {
  private readonly interruption = deferred<number>();
  private sent: Promise<unknown> = Promise.resolve();
  /** The job's own logger is at work, and what it prints has been sent already. */
  private muted = false;

  constructor() {
    process.on('message', (message: ToChild) => this.interruption.resolve(message.exitCode));
    process.on('disconnect', () => process.exit(EXIT.terminated));
    process.on('uncaughtExceptionMonitor', (error) => process.listenerCount('uncaughtException') || this.fail(error));
  }

  /** For Kill and Restart, and for a signal to the parent alone. */
  onInterrupt(listener: (exitCode: number) => void): void {
    void this.interruption.promise.then((exitCode) => {
      this.send({ shoal: 'interrupted' });
      listener(exitCode);
    });
  }

  setGrace(graceMs: number): void {
    this.send({ shoal: 'grace', graceMs });
  }

  log(source: string, text: string): void {
    if (!this.muted) this.send({ shoal: 'log', source, text });
  }

  logEntry({ level, message, source }: LogEntry): void {
    this.log(source ?? (level === 'output' ? 'driver' : 'shoal'), message);
  }

  /** A logger that fills the dashboard's log as well. */
  copying(logger: Logger): Logger {
    return interceptLogger(logger, (entry, log) => {
      this.logEntry(entry);
      this.muted = true;
      try {
        log();
      } finally {
        this.muted = false;
      }
    });
  }

  update({ state, waiting, stopping, status }: Progress): void {
    this.send({ shoal: 'progress', progress: { state, waiting, stopping, status } });
  }

  /** The job ends in this way when this process exits. */
  end(ending: Omit<JobEnding, 'endedAt'>): void {
    const { state, result, error } = finalSnapshot({ startedAt: 0 }, { ...ending, endedAt: 0 });
    this.send({ shoal: 'outcome', outcome: { state, result, error } });
  }

  fail(error: unknown): void {
    this.end({ state: 'failed', error: describeFailure(error) });
  }

  /** Resolves once an exit would lose nothing. */
  async flush(): Promise<void> {
    await this.sent;
  }

  private send(message: FromChild): void {
    this.sent = new Promise((resolve) => process.send?.(message, resolve));
  }
}

const channel = process.env[CHILD_VARIABLE] && process.send ? new DashboardChannel() : undefined;
// The job may run `shoal` too.
delete process.env[CHILD_VARIABLE];

/** Undefined unless this process runs a job for `shoal run --ui`. */
export function dashboardChannel(): DashboardChannel | undefined {
  return channel;
}
