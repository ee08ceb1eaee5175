import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { ShoalError } from '@shoal/base';
import { type CleanupPlan, type ProcessEnd, registerCleanup, Subprocess } from '@shoal/host';

export interface RunningTool {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves if it exits with 0, and otherwise rejects with the end of its stderr. */
  readonly ended: Promise<void>;
}

const KEPT_STDERR_LENGTH = 4000;

/** Runs an engine's commands, such as srun and kubectl, and leaves none behind even if this process is killed. */
export class Tools {
  private readonly disposers = new Set<() => void>();

  start(command: readonly string[]): RunningTool {
    const { child, closed } = new Subprocess(command, { ifOrphaned: 'terminate' });
    const kill = (): void => void child.kill('SIGKILL');
    this.disposers.add(kill);
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr = (stderr + text).slice(-KEPT_STDERR_LENGTH);
    });
    const ended = closed.then((end) => {
      this.disposers.delete(kill);
      if (end.code !== 0) throw new ShoalError('ENGINE_FAILED', describeFailure(command[0], end, stderr.trim()));
    });
    ended.catch(() => {});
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

  /** The reaper carries out `plan` if this process is killed before `close`. */
  registerCleanup(plan: CleanupPlan): void {
    this.disposers.add(registerCleanup(plan));
  }

  close(): void {
    for (const dispose of this.disposers) dispose();
    this.disposers.clear();
  }
}

function describeFailure(program: string, { code, signal, error }: ProcessEnd, stderr: string): string {
  if (error?.code === 'ENOENT') return `${program} is not on PATH: install it, or run this where it works`;
  if (error) return `cannot run ${program}: ${error.message}`;
  return `${program} failed: ${stderr || (signal ?? `exit code ${code}`)}`;
}
