import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { entryUrl } from '@shoal/base';
import { engineError } from './engine.ts';

/** What is left to do if the command is killed. */
export interface Will {
  readonly pids: readonly number[];
  readonly command?: readonly string[];
  readonly folder?: string;
}

export interface RunningTool {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves if it exits with 0, and otherwise rejects with its last words. */
  readonly ended: Promise<void>;
}

const LAST_WORDS = 4000;

/** Runs the user's own programs, never through a shell, and sees that a SIGKILL of this process leaves none behind. */
export class Tools {
  private readonly children = new Set<ChildProcessWithoutNullStreams>();
  private bequest: Omit<Will, 'pids'> = {};
  private guard: Writable | undefined;

  /** In a session of its own, so that a Ctrl-C reaches only this process, which then ends things in order. */
  start([program, ...args]: readonly string[]): RunningTool {
    const child = spawn(program, args, { detached: true, windowsHide: true });
    let words = '';
    child.stdin.on('error', () => {});
    child.stderr.setEncoding('utf8').on('data', (text) => {
      words = (words + text).slice(-LAST_WORDS);
    });
    const ended = new Promise<void>((resolve, reject) => {
      child.on('error', (error: NodeJS.ErrnoException) => {
        const missing = `${program} is not on PATH: install it, or run this where it works`;
        reject(engineError(error.code === 'ENOENT' ? missing : `cannot run ${program}: ${error.message}`));
      });
      child.on('close', (code, signal) => {
        if (code === 0) resolve();
        else reject(engineError(`${program} failed: ${words.trim() || (signal ?? `exit code ${code}`)}`));
      });
    });
    ended.catch(() => {});
    if (child.pid !== undefined) this.children.add(child);
    child.on('exit', () => {
      this.children.delete(child);
      this.tellGuard();
    });
    this.tellGuard();
    return { child, ended };
  }

  /** Resolves with what it printed. `signal` ends it. */
  async run(command: readonly string[], input = '', signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    const { child, ended } = this.start(command);
    const kill = (): void => void child.kill();
    signal?.addEventListener('abort', kill);
    child.stdin.end(input);
    const printed = child.stdout.setEncoding('utf8').toArray();
    await ended.finally(() => signal?.removeEventListener('abort', kill));
    return (await printed).join('');
  }

  /** From now until `close`, another process stands by to do this, and to end the tools, if this one dies. */
  bequeath(bequest: Omit<Will, 'pids'>): void {
    this.bequest = bequest;
    this.guard ??= this.startGuard();
    this.tellGuard();
  }

  close(): void {
    for (const child of this.children) child.kill('SIGKILL');
    this.children.clear();
    this.bequest = {};
    this.tellGuard();
    this.guard?.end();
    this.guard = undefined;
  }

  private startGuard(): Writable {
    const entry = fileURLToPath(entryUrl('engine-guard'));
    const guard = spawn(process.execPath, [entry], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    const lost = (how: string): void =>
      process.emitWarning(`the guard process ${how}, so a SIGKILL of this command would leave its run behind`);
    guard.on('error', (error) => lost(`could not start (${error.message})`)).unref();
    guard.on('exit', (code, signal) => {
      if (this.guard !== guard.stdin) return;
      // One that failed by itself would fail again.
      if (signal === null || signal === 'SIGABRT') return lost(`has failed (${signal ?? `exit code ${code}`})`);
      this.guard = this.startGuard();
      this.tellGuard();
    });
    return guard.stdin.on('error', () => {});
  }

  private tellGuard(): void {
    const will: Will = { ...this.bequest, pids: Array.from(this.children, ({ pid }) => pid as number) };
    this.guard?.write(`${JSON.stringify(will)}\n`);
  }
}
