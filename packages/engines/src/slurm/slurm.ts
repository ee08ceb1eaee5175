import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jsonLine } from '@shoal/base';
import { onLines } from '@shoal/host';
import { externalHosts } from '@shoal/wire';
import { ENGINE_WAIT_MS, type Engine, type RunContext } from '../engine.ts';
import { engineError } from '../engine-error.ts';
import { type Head, startHead } from '../head.ts';
import type { RunningTool } from '../tools.ts';
import type { SlurmBoot } from './slurm-worker.ts';
import { inAllocation, nodeCount, quoteWords, type SlurmOptions, srunCommand } from './srun-command.ts';

/** Slurm replaces no node. */
const REPLACEMENT_MS = 1000;
/** Every look at the queue is a request to a controller that all users share. */
const QUEUE_POLL_MS = { first: 500, longest: 30_000 };
const EXPLANATION_MS = 2000;
/** A cluster that binds no task says so even when it is asked not to. */
const NO_BINDING = /lacks support for cpu binding/;
const LOST_TASK = /^srun: error: (.*\btasks? \d|Node failure)/;

/** The head runs in this process: compute nodes can reach this host, since srun needs that too. */
export class Slurm implements Engine {
  readonly workers: number;
  readonly startTimeoutMs = undefined;
  private readonly command: string[];
  /** An allocation that was there before is the user's, and stays. */
  private readonly cancel: string[] | undefined;
  private folder: string | undefined;
  private head: Head | undefined;
  private srun: RunningTool | undefined;

  constructor(
    private readonly options: SlurmOptions,
    private readonly run: RunContext,
  ) {
    this.workers = nodeCount(options);
    this.command = srunCommand(run.name, options);
    this.cancel = inAllocation() ? undefined : ['scancel', `--name=${run.name}`];
  }

  async describe(): Promise<string> {
    return quoteWords(this.command);
  }

  async start(): Promise<string> {
    const { run, options } = this;
    const { name, token, tools, signal } = run;
    const { address, ports, trace } = options;
    const cwd = process.cwd();
    this.folder = await mkdtemp(join(tmpdir(), `${name}-`));
    tools.registerCleanup({ command: this.cancel, removeFolder: this.folder });
    this.head = await startHead({
      name,
      token,
      port: 0,
      ports,
      trace,
      state: this.folder,
      replacementMs: REPLACEMENT_MS,
      workingFolder: () => cwd,
    });
    this.head.ended.catch((error) => run.fail(error));
    signal.throwIfAborted();

    this.srun = tools.start(this.command);
    const { child, ended } = this.srun;
    const boot: SlurmBoot = { token, port: this.head.port, ports, address, hosts: externalHosts() };
    // Unlike arguments and the environment, stdin is neither shown to other users nor stored by Slurm.
    child.stdin.write(jsonLine(boot));
    let reason = 'it gave no reason';
    const relay = (line: string): void => {
      if (signal.aborted || NO_BINDING.test(line)) return;
      run.note(line.replace(/^shoal: /, ''));
      // The line that tells of a cancellation gives its cause, and those after it only the effects.
      if (line.trim() && !reason.includes(' CANCELLED AT ')) reason = line;
      if (!run.started && LOST_TASK.test(line)) run.fail(engineError(`a worker could not start: ${line}`));
    };
    onLines(child.stdout, relay);
    onLines(child.stderr, relay);
    const onSrunEnd = (error?: unknown): void => {
      const what = run.started ? 'Slurm has ended the workers' : 'Slurm did not start the workers';
      run.fail(child.pid === undefined ? error : engineError(`${what}: ${reason}`));
    };
    ended.then(onSrunEnd, onSrunEnd);
    // Without squeue, the user still sees srun's own message that the job is queued.
    if (!inAllocation()) this.watchQueue().catch(() => {});
    return this.head.address;
  }

  async explainLoss(): Promise<void> {
    await this.srunEnds(EXPLANATION_MS);
  }

  /** The driver is on this host, and writes the trace itself. */
  async collect(): Promise<void> {}

  async stop(): Promise<void> {
    const { srun, run, cancel } = this;
    try {
      // A worker leaves at the end of its input, and Slurm then records the job as completed.
      srun?.child.stdin.end();
      if (!(await this.srunEnds(run.started ? ENGINE_WAIT_MS : 0))) {
        srun?.child.kill();
        if (cancel) await run.tools.run(cancel, '', AbortSignal.timeout(30_000));
        await this.srunEnds(ENGINE_WAIT_MS);
      }
    } finally {
      await this.head?.close();
      if (this.folder) await rm(this.folder, { recursive: true, force: true });
    }
  }

  private srunEnds(withinMs: number): Promise<boolean> {
    const ended = Promise.allSettled([this.srun?.ended]).then(() => true);
    return Promise.race([ended, sleep(withinMs, false, { ref: false })]);
  }

  private async watchQueue(): Promise<void> {
    const { run } = this;
    const { name, tools, signal } = run;
    const squeue = ['squeue', '--noheader', `--name=${name}`, '--states=PENDING', '--format=%i %r'];
    let shown = '';
    for (let pauseMs = QUEUE_POLL_MS.first; ; pauseMs = Math.min(2 * pauseMs, QUEUE_POLL_MS.longest)) {
      await sleep(pauseMs, undefined, { signal });
      if (run.started) return;
      const [, id, reason] = /^(\S+) (.+)/.exec(await tools.run(squeue, '', signal)) ?? [];
      if (!reason || reason === 'None' || reason === shown) continue;
      shown = reason;
      run.note(`Slurm job ${id} is queued: ${reason}`);
    }
  }
}
