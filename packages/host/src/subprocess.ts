import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { registerCleanup } from './reaper.ts';

export interface SubprocessOptions {
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** How many, counting stdin, stdout and stderr. */
  readonly pipes?: number;
  /** It stays in this session, and makes its own process group. */
  readonly sharesSession?: boolean;
  /** What the reaper does with it if this process is killed. Default: nothing. */
  readonly ifOrphaned?: 'killGroup' | 'terminate';
}

export interface ProcessEnd {
  readonly code?: number | null;
  readonly signal?: NodeJS.Signals | null;
  /** Set if it could not start. */
  readonly error?: NodeJS.ErrnoException;
}

/** A child in a process group of its own, so that a Ctrl-C reaches only this process, which then ends things in order. */
export class Subprocess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once it has exited and its pipes have closed. Never rejects. */
  readonly closed: Promise<ProcessEnd>;

  constructor([program, ...args]: readonly string[], options: SubprocessOptions = {}) {
    const { cwd, env, pipes = 3, sharesSession, ifOrphaned } = options;
    const child = spawn(program, args, {
      cwd,
      env,
      detached: !sharesSession,
      stdio: Array<'pipe'>(pipes).fill('pipe'),
    });
    this.child = child;
    this.closed = new Promise((resolve) => {
      child.on('error', (error) => resolve({ error })).on('close', (code, signal) => resolve({ code, signal }));
    });
    // There are no pipes if this process is out of file descriptors.
    child.stdin?.on('error', () => {});
    if (ifOrphaned && child.pid !== undefined) child.once('exit', registerCleanup({ [ifOrphaned]: child.pid }));
  }

  /** Kills it and all that it has started. */
  killGroup(): void {
    try {
      process.kill(-(this.child.pid as number), 'SIGKILL');
    } catch {
      this.child.kill('SIGKILL');
    }
  }

  /** A grandchild that left the process group may hold the pipes open for ever. */
  closePipes(): void {
    for (const stream of this.child.stdio) stream?.destroy();
  }
}

export function describeEnd({ code, signal, error }: ProcessEnd): string {
  if (error) return `could not start: ${error.message}`;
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
