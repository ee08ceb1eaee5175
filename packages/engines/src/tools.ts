import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { isatty } from 'node:tty';
import { type CleanupPlan, type ProcessEnd, registerCleanup, Subprocess } from '@shoal/host';
import { engineError } from './engine-error.ts';

export interface RunningTool {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves if it exits with 0, and otherwise rejects with the end of its stderr. */
  readonly ended: Promise<void>;
  /** Ends it with all that it has started, such as a login helper. */
  kill(): void;
}

export interface ToolOptions {
  /** Added to this process's. */
  readonly env?: Readonly<Record<string, string>>;
  /** Hears each line that a tool has written to stderr and not ended after, so that it may be waiting for the user. */
  onPrompt?(line: string): void;
}

const KEPT_STDERR_LENGTH = 4000;
const PROMPT_MS = 1000;

/** Runs an engine's commands, such as srun and kubectl, and leaves none behind even if this process is killed. */
export class Tools {
  private readonly disposers = new Set<() => void>();

  constructor(private readonly options: ToolOptions = {}) {}

  private get env(): NodeJS.ProcessEnv {
    return { ...process.env, ...this.options.env };
  }

  start(command: readonly string[]): RunningTool {
    const subprocess = new Subprocess(command, { env: this.env, ifOrphaned: 'terminate' });
    const { child, closed } = subprocess;
    const kill = (): void => {
      // Once it has ended, its id may be another's.
      if (!this.disposers.has(kill)) return;
      subprocess.killGroup();
      subprocess.closePipes();
    };
    this.disposers.add(kill);
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text) => {
      stderr = (stderr + text).slice(-KEPT_STDERR_LENGTH);
    });
    if (this.options.onPrompt) watchForPrompts(child, this.options.onPrompt);
    const ended = closed.then((end) => {
      this.disposers.delete(kill);
      checkEnd(command[0], end, stderr.trim());
    });
    ended.catch(() => {});
    return { child, ended, kill };
  }

  /** Resolves with what it printed. `signal` ends it. */
  async run(command: readonly string[], input = '', signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    const { child, ended, kill } = this.start(command);
    signal?.addEventListener('abort', kill);
    child.stdin.end(input);
    let printed = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      printed += text;
    });
    try {
      await ended;
      return printed;
    } catch (error) {
      throw signal?.reason?.name === 'TimeoutError' ? engineError(`${command[0]} did not finish in time`) : error;
    } finally {
      signal?.removeEventListener('abort', kill);
    }
  }

  /** Lends it this process's terminal, if there is one, so that it can ask the user. All that it prints goes to stderr. */
  async runInteractively([program, ...args]: readonly string[], signal: AbortSignal): Promise<void> {
    if (!isatty(0) || !isatty(2)) return void (await this.run([program, ...args], '', signal));
    const child = spawn(program, args, { env: this.env, stdio: [0, 2, 2], signal });
    const end = await new Promise<ProcessEnd>((resolve) => {
      child.on('error', (error) => resolve({ error })).on('exit', (code, signal) => resolve({ code, signal }));
    });
    checkEnd(program, end, '');
  }

  /** The reaper carries out `plan` if this process is killed before `close`. */
  registerCleanup({ command, ...plan }: CleanupPlan): void {
    const variables = Object.entries(this.options.env ?? {}).map(([name, value]) => `${name}=${value}`);
    this.disposers.add(registerCleanup({ ...plan, command: command && ['env', ...variables, ...command] }));
  }

  close(): void {
    for (const dispose of this.disposers) dispose();
    this.disposers.clear();
  }
}

/** A prompt need not end with a newline. */
function watchForPrompts(child: ChildProcessWithoutNullStreams, onPrompt: (line: string) => void): void {
  let unshown = '';
  const show = (): void => {
    const lines = unshown.split('\n');
    unshown = '';
    for (const line of lines) if (line.trim()) onPrompt(line.trimEnd());
  };
  let timer: NodeJS.Timeout | undefined;
  child.stderr.on('data', (text: string) => {
    if (!unshown) timer = setTimeout(show, PROMPT_MS);
    unshown += text;
  });
  child.on('close', () => clearTimeout(timer));
}

function checkEnd(program: string, end: ProcessEnd, stderr: string): void {
  if (end.code !== 0) throw engineError(describeFailure(program, end, stderr));
}

function describeFailure(program: string, { code, signal, error }: ProcessEnd, stderr: string): string {
  if (error?.code === 'ENOENT') return `${program} is not on PATH: install it, or run this where it works`;
  if (error) return `cannot run ${program}: ${error.message}`;
  return `${program} failed: ${stderr || (signal ?? `exit code ${code}`)}`;
}
