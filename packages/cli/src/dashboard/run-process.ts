import { type ChildProcess, fork } from 'node:child_process';
import { constants } from 'node:os';
import { ShoalError } from '@shoal/base';
import type { LocalRun } from '@shoal/dashboard';
import { finalSnapshot, type JobEnding } from '@shoal/status';
import { describeFailure } from '@shoal/status/failure';
import { DEFAULT_GRACE_MS, interruptTimeMs } from '@shoal/task';
import { EXIT } from '../exit-codes.ts';
import { CHILD_VARIABLE, type FromChild, type Outcome, type Progress, type ToChild } from './protocol.ts';

/** One run of this command line in a child process, which shares this one's terminal. Keeps `run` up to date. */
export class RunProcess {
  /** Resolves with the run's exit code, once it has its final snapshot. */
  readonly ended: Promise<number>;
  private readonly child: ChildProcess;
  private graceMs = DEFAULT_GRACE_MS;
  private outcome: Outcome | undefined;
  /** The exit code that it was asked to stop with. */
  private interruption: number | undefined;
  private heardInterrupt = false;

  constructor(
    private readonly run: LocalRun,
    private readonly warn: (message: string) => void,
  ) {
    const [, script, ...args] = process.argv;
    this.child = fork(script, args, { stdio: 'inherit', env: { ...process.env, [CHILD_VARIABLE]: '1' } });
    this.child.on('message', (message: FromChild | null) => this.hear(message));
    this.ended = new Promise((resolve) => {
      this.child.once('close', (code, signal) => resolve(this.end(code, signal)));
      // A process that cannot be started closes as well.
      this.child.on('error', (error) => run.log('shoal', error.message));
    });
  }

  get live(): boolean {
    return this.run.snapshot.endedAt === undefined;
  }

  get interrupted(): boolean {
    return this.interruption !== undefined;
  }

  /** Closes the job, as Ctrl-C does. A driver that computes cannot hear that, and is killed after the grace time. */
  interrupt(exitCode: number = EXIT.interrupted): void {
    if (!this.live || this.interrupted) return;
    this.interruption = exitCode;
    this.update({});
    this.child.send({ shoal: 'interrupt', exitCode } satisfies ToChild, () => {});
    const timeoutMs = interruptTimeMs(this.graceMs);
    const overdue = `the job did not close within ${timeoutMs} ms, so what is left is killed`;
    setTimeout(() => this.heardInterrupt || this.kill(overdue), timeoutMs).unref();
  }

  /** Its evaluators end with it. */
  kill(why: string): void {
    if (!this.live) return;
    this.run.log('shoal', why);
    this.warn(why);
    this.child.kill('SIGKILL');
  }

  /** This process exits. A child that listens exits too, and cleans up as it does. */
  abandon(): void {
    if (!this.heardInterrupt) this.child.kill('SIGKILL');
  }

  private hear(message: FromChild | null): void {
    if (message?.shoal === 'log') this.run.log(message.source, message.text);
    else if (message?.shoal === 'grace') this.graceMs = message.graceMs;
    else if (message?.shoal === 'interrupted') this.heardInterrupt = true;
    else if (message?.shoal === 'progress') this.update(message.progress);
    else if (message?.shoal === 'outcome') {
      this.outcome = message.outcome;
      this.update({});
    }
  }

  /** The job is live until its process has gone, whatever that has said. */
  private update({ state, waiting, stopping, status }: Partial<Progress>): void {
    const { snapshot } = this.run;
    this.run.snapshot = {
      startedAt: snapshot.startedAt,
      state: state === 'queued' ? state : 'running',
      waiting,
      stopping: stopping || this.interrupted || this.outcome !== undefined,
      status: status ?? snapshot.status,
    };
  }

  private end(code: number | null, signal: NodeJS.Signals | null): number {
    const ending = { ...this.unreportedEnding(code, signal), endedAt: Date.now() };
    const final = finalSnapshot(this.run.snapshot, ending);
    this.run.snapshot = this.outcome ? { ...final, error: undefined, ...this.outcome } : final;
    if (signal) return this.interruption ?? 128 + constants.signals[signal];
    return code !== null && code >= 0 ? code : EXIT.failure;
  }

  /** For a driver that has crashed, was killed, or has called `process.exit`. */
  private unreportedEnding(code: number | null, signal: NodeJS.Signals | null): Omit<JobEnding, 'endedAt'> {
    if (this.interrupted || signal === 'SIGINT') return { state: 'killed' };
    if (code === EXIT.success) return { state: 'succeeded' };
    const how = signal ? `was killed by ${signal}` : `exited with code ${code}`;
    return { state: 'failed', error: describeFailure(new ShoalError('DRIVER_FAILED', `the driver ${how}`)) };
  }
}
