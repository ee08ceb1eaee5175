import { type Deferred, deferred } from '@shoal/base';

/** The state of a job as a whole: how far it is, and when it has no work left. */
export class JobLifecycle {
  /** 'draining': `main` has returned, and the job waits for its tasks. */
  state: 'running' | 'draining' | 'closed' = 'running';
  private holds = 0;
  private drained: Deferred<void> | undefined;
  private idled: Deferred<void> | undefined;
  private check: NodeJS.Immediate | undefined;

  constructor(
    private readonly count: () => { tasks: number; evaluators: number },
    private readonly onFailure: (error: unknown) => void,
  ) {}

  get closed(): boolean {
    return this.state === 'closed';
  }

  get held(): boolean {
    return this.holds > 0;
  }

  get awaitsIdle(): boolean {
    return this.idled !== undefined;
  }

  /** For an error that nothing else handles. */
  fail(error: unknown): void {
    if (!this.closed) this.onFailure(error);
  }

  /** Keeps the job from ending until `work`, such as an allocation, has settled. */
  hold(work: Promise<unknown>): void {
    const release = (): void => {
      this.holds--;
      this.workEnded();
    };
    this.holds++;
    work.then(release, release);
  }

  /** Call it when `main` has returned. Resolves once no hold or task remains. */
  drain(): Promise<void> {
    if (this.state === 'running') this.state = 'draining';
    this.drained ??= deferred();
    this.workEnded();
    return this.drained.promise;
  }

  /** Resolves once no hold, task or evaluator remains. */
  idle(): Promise<void> {
    this.idled ??= deferred();
    this.workEnded();
    return this.idled.promise;
  }

  /** The check waits a turn, so that listeners can start new work first. */
  workEnded(): void {
    if (!this.drained && !this.idled) return;
    this.check ??= setImmediate(() => {
      this.check = undefined;
      const { tasks, evaluators } = this.count();
      if (this.held || tasks > 0) return;
      this.drained?.resolve();
      if (evaluators > 0) return;
      this.idled?.resolve();
      this.idled = undefined;
    });
  }
}
