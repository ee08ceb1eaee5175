import { type ChildProcess, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const SHOAL = fileURLToPath(new URL('../../bin/shoal.js', import.meta.url));

export interface Outcome {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface Running {
  readonly child: ChildProcess;
  readonly outcome: Promise<Outcome>;
  /** Resolves with the match once stderr has one. */
  says(pattern: RegExp): Promise<RegExpMatchArray>;
}

/** Starts a command, which is killed when the test ends. */
export function start(
  command: string,
  args: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Running {
  const child = spawn(command, args, { cwd: options.cwd ?? ROOT, env: { ...process.env, ...options.env } });
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      seen[name] += text;
    });
  }
  onTestFinished(() => void child.kill('SIGKILL'));
  const outcome = new Promise<Outcome>((resolve, reject) => {
    child.on('error', reject).on('close', (code) => resolve({ code, ...seen }));
  });
  const says = (pattern: RegExp) =>
    new Promise<RegExpMatchArray>((resolve, reject) => {
      const check = () => {
        const match = seen.stderr.match(pattern);
        if (match) resolve(match);
      };
      child.stderr.on('data', check);
      check();
      outcome.then(() => reject(new Error(`it ended without saying ${pattern}:\n${seen.stderr}`)), reject);
    });
  return { child, outcome, says };
}

export function startShoal(args: string[], options?: Parameters<typeof start>[2]): Running {
  return start(process.execPath, [SHOAL, ...args], options);
}

export function shoal(...args: string[]): Promise<Outcome> {
  return startShoal(args).outcome;
}
