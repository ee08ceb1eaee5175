import { close as closeInspector } from 'node:inspector';
import { basename } from 'node:path';
import { deferred } from '@shoal/base';
import { type Dashboard, type JobAction, LocalSource, serveDashboard } from '@shoal/dashboard';
import { EXIT } from '../exit-codes.ts';
import { onInterrupt } from '../interrupts.ts';
import { Reporter, type ReportFlags } from '../terminal/reporter.ts';
import { RunProcess } from './run-process.ts';

/** The parent process of `shoal run --ui`: serves the dashboard, and starts each run. It never loads the job. */
export class DashboardHost {
  private readonly reporter: Reporter;
  private readonly source: LocalSource;
  private readonly done = deferred<number>();
  private dashboard!: Dashboard;
  private current!: RunProcess;
  /** What the page last asked of the current run. */
  private asked: JobAction | undefined;
  private leaving = false;

  constructor(
    path: string,
    private readonly flags: ReportFlags & { readonly uiPort?: number },
  ) {
    this.reporter = new Reporter({ ...flags, quiet: true });
    this.source = new LocalSource(basename(path), (action) => this.perform(action));
  }

  /** Resolves with the exit code of the last run. */
  async run(): Promise<number> {
    try {
      this.dashboard = await serveDashboard(this.source, this.flags.uiPort);
    } catch (error) {
      this.reporter.fail(error, false);
      return EXIT.failure;
    }
    this.reporter.announce(`Dashboard: ${this.dashboard.url}`);
    // Under `node --inspect`, the port is for the process that runs the job.
    closeInspector();
    this.start();
    process.on('exit', () => this.current.abandon());
    onInterrupt((exitCode) => {
      this.current.interrupt(exitCode);
      this.leave();
    });
    const exitCode = await this.done.promise;
    await this.dashboard.close();
    return exitCode;
  }

  private start(): void {
    const run = new RunProcess(this.source.addRun(), this.reporter.logger.warn);
    this.current = run;
    this.asked = undefined;
    void run.ended.then((exitCode) => this.afterRun(run, exitCode));
  }

  /** The dashboard outlives the job only where a person is there to use it, so that scripts are not held up. */
  private async afterRun(run: RunProcess, exitCode: number): Promise<void> {
    if (this.leaving || this.asked === 'restart') return;
    if (process.stderr.isTTY && exitCode !== EXIT.usage) {
      this.reporter.announce('The job has ended. Its dashboard stays up until Ctrl-C.');
      return;
    }
    if (this.asked === 'kill') {
      this.reporter.announce('The job was killed. Its dashboard stays up while a page is open.');
      await this.dashboard.unwatched();
    }
    if (this.current === run) this.leave();
  }

  private async perform(action: JobAction): Promise<void> {
    const run = this.current;
    if (action === 'kill' && !run.live) return;
    this.asked = action;
    // As with Ctrl-C, the second one does not wait.
    if (action === 'kill' && run.interrupted) run.kill('the job was killed again, so what is left ends now');
    else run.interrupt();
    await run.ended;
    if (this.asked !== 'restart' || this.leaving || this.current !== run) return;
    this.reporter.logger.warn('the job starts again, as the dashboard asked');
    this.start();
  }

  private leave(): void {
    this.leaving = true;
    void this.current.ended.then(this.done.resolve);
  }
}
