import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Method } from '../workload/timing.ts';
import { ROOT } from './commands.ts';
import type { Options } from './options.ts';
import { adviceFor, find, type Requirement } from './requirements.ts';
import { QUICK_METHOD, STANDARD_METHOD } from './suite.ts';

const LAUNCH_LIMIT_MS = 90_000;

/** What one suite works with: the options, and a way to launch things that outlasts their failure. */
export class Bench {
  readonly method: Method;
  /** What was missing or failed. It ends up in the suite's section. */
  readonly notes = new Set<string>();
  hasFailed = false;

  constructor(readonly options: Options) {
    this.method = options.quick ? QUICK_METHOD : STANDARD_METHOD;
  }

  wants(contender: string): boolean {
    return this.options.only?.includes(contender) ?? true;
  }

  /** Notes how to get whatever is missing. */
  has(...requirements: Requirement[]): boolean {
    const missing = requirements.filter((requirement) => !find(requirement));
    for (const requirement of missing) this.notes.add(adviceFor(requirement));
    return missing.length === 0;
  }

  /** Runs a command whose last line of output is JSON. If it fails, that is noted and there is no result. */
  async launch<T>(
    label: string,
    [program, ...words]: string[],
    limitMs = LAUNCH_LIMIT_MS,
  ): Promise<{ value: T; micros: number } | undefined> {
    const env = { ...process.env, BENCH_TUNING: this.options.tuning };
    const start = performance.now();
    try {
      const { stdout } = await promisify(execFile)(program, words, { cwd: ROOT, env, timeout: limitMs });
      const micros = (performance.now() - start) * 1000;
      console.error(`  ${label}: ${(micros / 1e6).toFixed(1)} s`);
      return { value: JSON.parse(stdout.trim().split('\n').at(-1) as string), micros };
    } catch (error) {
      const { killed, stderr, message } = error as Error & { killed?: boolean; stderr?: string };
      this.fail(killed ? `${label} did not end within ${limitMs / 1000} s` : `${label} failed`, stderr || message);
      return undefined;
    }
  }

  fail(what: string, detail: unknown): void {
    console.error(`  ${what}:`, detail);
    this.notes.add(`${what}.`);
    this.hasFailed = true;
  }
}
