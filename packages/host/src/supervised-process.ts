import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { deferred, entryUrl, Watchdog } from '@shoal/base';
import type { Exit } from './exit.ts';
import { watchGroup } from './janitor.ts';
import { OutputJoiner } from './output-joiner.ts';

/** A grandchild that left the process group may hold the output pipes open for ever. */
const DRAIN_MS = 200;
/** Starting Node on a crowded machine can take longer than a short liveness timeout. */
const MIN_START_TIMEOUT_MS = 30_000;

export interface ProcessOrder {
  readonly entry: string;
  /** Labels the output that no task has claimed. */
  readonly name: string;
  /** Goes to the process's stdin, so that the token stays out of argv and the environment. */
  readonly boot: { readonly livenessTimeoutMs: number; readonly answered?: boolean };
  readonly nodeFlags?: readonly string[];
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  output(label: string, line: string): void;
  /** A line on the lifeline that is not a heartbeat. */
  message?(message: unknown): void;
}

/** A Node process in a process group of its own, which is killed whole when it exits or falls silent. */
export class SupervisedProcess {
  /** Resolves at its first sign of life, or at its end. */
  readonly started: Promise<unknown>;
  readonly exited: Promise<Exit>;
  private readonly child: ChildProcess;
  private outputs: readonly Readable[] = [];
  private problem: string | undefined;
  private reaped = false;

  constructor({ entry, name, boot, nodeFlags = [], cwd, env, output, message }: ProcessOrder) {
    const child = spawn(process.execPath, [...nodeFlags, fileURLToPath(entryUrl(entry))], {
      cwd,
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
    });
    const firstBeat = deferred();
    const exit = deferred<Exit>();
    this.child = child;
    this.exited = exit.promise;
    this.started = Promise.race([firstBeat.promise, exit.promise]);
    child.on('error', (error) => exit.resolve({ reason: `could not start: ${error.message}`, clean: false }));
    if (child.pid === undefined) return;

    const forgetGroup = watchGroup(child.pid);
    const watch = (timeoutMs: number): Watchdog =>
      new Watchdog(timeoutMs, () => this.kill(`showed no sign of life for ${timeoutMs} ms`));
    let watchdog = watch(Math.max(boot.livenessTimeoutMs, MIN_START_TIMEOUT_MS));
    firstBeat.promise.then(() => {
      watchdog.stop();
      if (!this.reaped) watchdog = watch(boot.livenessTimeoutMs);
    });
    const [stdin, stdout, stderr, lifeline, labelled] = child.stdio as unknown as Socket[];
    stdin.on('error', () => {}).end(JSON.stringify(boot));
    this.outputs = [stdout, stderr, labelled];
    for (const stream of [stdout, stderr]) onLines(stream, (line) => output(name, line));
    const pieces = new OutputJoiner(name, output);
    onLines(labelled, (line) => pieces.add(line));
    onLines(lifeline, (line) => {
      firstBeat.resolve();
      watchdog.feed();
      if (line) message?.(JSON.parse(line));
      else if (boot.answered) lifeline.write('\n');
    });
    child.once('exit', (code, signal) => {
      this.kill();
      this.reaped = true;
      this.holdOutput(false);
      forgetGroup();
      watchdog.stop();
      const impatience = new Watchdog(DRAIN_MS, () => {
        for (const stream of child.stdio) stream?.destroy();
      });
      child.once('close', () => {
        impatience.stop();
        pieces.end();
        exit.resolve({ reason: this.problem ?? describeExit(code, signal), clean: code === 0 });
      });
    });
  }

  send(message: unknown): void {
    (this.child.stdio?.[3] as Socket | undefined)?.write(`${JSON.stringify(message)}\n`);
  }

  /** What a process has left behind is always read, or it would be lost. */
  holdOutput(held: boolean): void {
    for (const stream of this.outputs) {
      if (held && !this.reaped) stream.pause();
      else stream.resume();
    }
  }

  kill(problem?: string): void {
    this.problem ??= problem;
    if (!this.reaped) killGroup(this.child);
  }
}

/** Kills a detached child and all that it has started. */
export function killGroup(child: ChildProcess): void {
  try {
    process.kill(-(child.pid as number), 'SIGKILL');
  } catch {
    child.kill('SIGKILL');
  }
}

export function describeExit(code: number | null, signal: NodeJS.Signals | null): string {
  if (signal === 'SIGABRT') return 'aborted, as Node does when it runs out of memory';
  return signal ? `was killed by ${signal}` : `exited with code ${code}`;
}

export function onLines(stream: Readable, onLine: (line: string) => void): void {
  // The interface stops listening for errors at the end of the input, and a write can still fail after that.
  stream.on('error', () => {});
  createInterface({ input: stream, crlfDelay: Number.POSITIVE_INFINITY })
    .on('line', onLine)
    .on('error', () => {});
}
