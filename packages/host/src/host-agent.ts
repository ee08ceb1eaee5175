import { availableParallelism } from 'node:os';
import { listNames } from '@shoal/base';
import type { DriverMove, EvaluatorBoot, Eviction, ThreadCommand, ThreadExit } from '@shoal/task';
import PQueue from 'p-queue';
import { type Exit, type LaunchEvents, NEVER_STARTED } from './exit.ts';
import { describeExit, SupervisedProcess } from './supervised-process.ts';

/** Enough to keep every core busy, and few enough that each start is quick. */
const CONCURRENT_STARTS = 4 * availableParallelism();

/** Starts and watches the evaluators of one job on this host. Every runtime uses it. */
export class HostAgent {
  /** The process of each evaluator; undefined while it waits its turn to start. */
  private readonly running = new Map<string, SupervisedProcess | undefined>();
  private readonly processes = new Set<SupervisedProcess>();
  private readonly starts = new PQueue({ concurrency: CONCURRENT_STARTS });
  private threadHost: SupervisedProcess | undefined;
  private move: DriverMove | undefined;
  /** Set by an owner that never computes for long: its evaluators then end themselves if it freezes. */
  answersHeartbeats = false;

  constructor(
    private readonly isolation: 'process' | 'thread',
    private readonly events: LaunchEvents,
    private readonly cwd?: string,
    private readonly env?: NodeJS.ProcessEnv,
  ) {}

  start(boot: EvaluatorBoot, memoryMb: number | undefined): void {
    const { id } = boot;
    if (this.isolation === 'thread') {
      this.threadHost ??= this.startThreadHost(boot.livenessTimeoutMs);
      this.running.set(id, this.threadHost);
      this.threadHost.send({ start: { ...boot, ...this.move }, memoryMb } satisfies ThreadCommand);
      return;
    }
    this.running.set(id, undefined);
    this.starts
      .add(() => this.running.has(id) && this.startProcess(boot, memoryMb).started)
      .catch((error: Error) => this.ended(id, { reason: `could not start: ${error.message}`, clean: false }));
  }

  kill(id: string): void {
    const child = this.running.get(id);
    if (!child) {
      this.ended(id, NEVER_STARTED);
      return;
    }
    if (this.isolation === 'process') {
      child.kill();
      return;
    }
    child.send({ kill: id } satisfies ThreadCommand);
  }

  /** Tells the evaluators, those that start later included, where a restarted driver listens. */
  redirect(move: DriverMove): void {
    this.move = move;
    for (const child of this.processes) child.send({ move } satisfies ThreadCommand);
  }

  /** While it is held, the evaluators that are running now wait as they print. */
  holdOutput(held: boolean): void {
    for (const child of this.processes) child.holdOutput(held);
  }

  /** Gives the evaluators notice. They close their tasks and services, and exit. */
  evict(eviction: Eviction): void {
    for (const child of this.processes) child.send({ evict: eviction } satisfies ThreadCommand);
  }

  /** Kills whatever is left. */
  async close(): Promise<void> {
    for (const [id, child] of this.running) if (!child) this.kill(id);
    for (const child of this.processes) child.kill();
    await Promise.all([...this.processes].map(({ exited }) => exited));
  }

  private startProcess(boot: EvaluatorBoot, memoryMb: number | undefined): SupervisedProcess {
    const nodeFlags = memoryMb === undefined ? [] : [`--max-old-space-size=${memoryMb}`];
    const { cwd, env, events } = this;
    const child = new SupervisedProcess({
      entry: 'evaluator-process',
      name: boot.id,
      boot: { ...boot, ...this.move, answered: this.answersHeartbeats },
      nodeFlags,
      cwd,
      env,
      output: events.output,
    });
    this.running.set(boot.id, child);
    return this.watch(child);
  }

  private startThreadHost(livenessTimeoutMs: number): SupervisedProcess {
    let hasLeftovers = false;
    const message = (exit: unknown): void => {
      const { id, code, problem, stuck, leftovers = false } = exit as ThreadExit;
      hasLeftovers ||= leftovers;
      if (hasLeftovers && this.threadHost === host && this.idsIn(host).every((other) => other === id)) {
        this.threadHost = undefined;
        host.kill();
      }
      const reason = problem ? `failed: ${problem}` : describeExit(code, null);
      this.ended(id, { reason, clean: code === 0, ...(stuck && { silent: true }) });
    };
    const { cwd, env, events } = this;
    const host = this.watch(
      new SupervisedProcess({
        entry: 'thread-host',
        name: 'threads',
        boot: { livenessTimeoutMs, answered: this.answersHeartbeats },
        cwd,
        env,
        output: events.output,
        message,
      }),
    );
    return host;
  }

  private watch(child: SupervisedProcess): SupervisedProcess {
    this.processes.add(child);
    child.exited.then((exit) => {
      this.processes.delete(child);
      if (this.threadHost === child) this.threadHost = undefined;
      const ids = this.idsIn(child);
      const shared =
        ids.length > 1 ? `, with the process that ${listNames(ids)} shared: any of them may be at fault` : '';
      for (const id of ids) this.ended(id, { ...exit, reason: exit.reason + shared });
    });
    return child;
  }

  private idsIn(child: SupervisedProcess): string[] {
    return [...this.running].flatMap(([id, owner]) => (owner === child ? id : []));
  }

  private ended(id: string, exit: Exit): void {
    if (this.running.delete(id)) this.events.exit(id, exit);
  }
}
