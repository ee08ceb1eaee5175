import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { deferred, entryUrl, jsonLine, Watchdog } from '@shoal/base';
import { EXIT_CODES } from '@shoal/task';
import type { Exit } from './exit.ts';
import { OutputJoiner } from './output-joiner.ts';
import { describeEnd, onLines, type ProcessEnd, Subprocess, type SubprocessOptions } from './subprocess.ts';

/** How long output is still read after the exit. */
const DRAIN_MS = 200;
/** Starting Node on a crowded machine can take longer than a short liveness timeout. */
const MIN_START_TIMEOUT_MS = 30_000;
const KEPT_STDERR_LENGTH = 2000;
const CRASH_SIGNALS = ['SIGABRT', 'SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGTRAP'];
/** Other reasons for which a process cannot be made, such as a lack of descriptors, may pass. */
const LASTING_SPAWN_ERRORS = ['ENOENT', 'EACCES', 'E2BIG'];

export interface SupervisedOptions extends Pick<SubprocessOptions, 'cwd' | 'env'> {
  readonly entry: string;
  /** Labels the output that belongs to no task. */
  readonly name: string;
  /** Goes to the process's stdin, so that the token stays out of argv and the environment. */
  readonly boot: { readonly livenessTimeoutMs: number; readonly answered?: boolean; readonly sharesSession?: boolean };
  readonly nodeFlags?: readonly string[];
  output(label: string, line: string): void;
  /** A line on the lifeline that is not a heartbeat. */
  message?(message: unknown): void;
}

/** A driver, an evaluator or a thread host. Its whole process group is killed when it exits or its heartbeats stop. */
export class SupervisedProcess {
  /** Resolves at its first heartbeat, or at its end. */
  readonly started: Promise<unknown>;
  readonly exited: Promise<Exit>;
  hasBeaten = false;
  private readonly subprocess: Subprocess;
  private lifeline: Socket | undefined;
  private outputs: readonly Readable[] = [];
  private killReason: string | undefined;
  private reaped = false;

  constructor({ entry, name, boot, nodeFlags = [], cwd, env, output, message }: SupervisedOptions) {
    const command = [process.execPath, ...nodeFlags, fileURLToPath(entryUrl(entry))];
    const { sharesSession } = boot;
    this.subprocess = new Subprocess(command, { cwd, env, pipes: 5, sharesSession, ifOrphaned: 'killGroup' });
    const { child, closed } = this.subprocess;
    const joiner = new OutputJoiner(name, output);
    const firstBeat = deferred();
    let firstErrors = '';
    this.exited = closed.then((end) => {
      joiner.end();
      const exit = { reason: this.killReason ?? describeEnd(end), clean: end.code === 0 };
      return { ...exit, ...(isOwnFault(end) && { ownFault: true }), ...(firstErrors && { stderr: firstErrors }) };
    });
    this.started = Promise.race([firstBeat.promise, closed]);
    if (child.pid === undefined) return;

    const watch = (timeoutMs: number): Watchdog =>
      new Watchdog(timeoutMs, () => this.kill(`showed no sign of life for ${timeoutMs} ms`));
    let watchdog = watch(Math.max(boot.livenessTimeoutMs, MIN_START_TIMEOUT_MS));
    firstBeat.promise.then(() => {
      this.hasBeaten = true;
      watchdog.stop();
      if (!this.reaped) watchdog = watch(boot.livenessTimeoutMs);
    });
    const [stdin, stdout, stderr, lifeline, labelled] = child.stdio as unknown as Socket[];
    stdin.end(JSON.stringify(boot));
    this.lifeline = lifeline;
    this.outputs = [stdout, stderr, labelled];
    onLines(stdout, (line) => output(name, line));
    onLines(stderr, (line) => {
      firstErrors += `${line}\n`.slice(0, KEPT_STDERR_LENGTH - firstErrors.length);
      output(name, line);
    });
    onLines(labelled, (line) => joiner.add(line));
    onLines(lifeline, (line) => {
      firstBeat.resolve();
      watchdog.feed();
      if (line) message?.(JSON.parse(line));
      else if (boot.answered) lifeline.write('\n');
    });
    // Ahead of the listener that tells the reaper, so that the group is never unguarded.
    child.prependOnceListener('exit', () => {
      this.kill();
      this.reaped = true;
      this.pauseOutput(false);
      watchdog.stop();
      const drain = new Watchdog(DRAIN_MS, () => this.subprocess.closePipes());
      void closed.then(() => drain.stop());
    });
  }

  send(message: unknown): void {
    this.lifeline?.write(jsonLine(message));
  }

  /** The output of a process that has exited is always read, or it would be lost. */
  pauseOutput(paused: boolean): void {
    for (const stream of this.outputs) {
      if (paused && !this.reaped) stream.pause();
      else stream.resume();
    }
  }

  kill(reason?: string): void {
    this.killReason ??= reason;
    if (!this.reaped) this.subprocess.killGroup();
  }
}

function isOwnFault({ code, signal, error }: ProcessEnd): boolean {
  if (error) return LASTING_SPAWN_ERRORS.includes(error.code ?? '');
  return signal ? CRASH_SIGNALS.includes(signal) : code !== EXIT_CODES.noDriver && code !== EXIT_CODES.evicted;
}
