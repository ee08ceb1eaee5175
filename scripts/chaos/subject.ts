import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Health } from './health.ts';

/** No recovery takes nearly this long, even on a crowded machine. */
const HANG_MS = 40_000;
const KEPT_LINES = 40;
const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

export interface Setting {
  readonly job: 'elastic' | 'healing';
  readonly hosts: readonly string[];
  readonly livenessMs: number;
  /** Makes the healing job end by itself. */
  readonly rounds?: number;
}

/** The chaos job under `shoal run`, seen from outside. */
export class Subject {
  health!: Health;
  /** The latest driver, which may still be recovering. */
  driverPid = 0;
  readonly log: string[] = [];
  /** Of the healing job: every state that it has reported, again if it has gone back. */
  readonly states: NonNullable<Health['state']>[] = [];
  /** What its log has said. */
  readonly recoveries = { fromCheckpoint: 0, fromNothing: 0 };
  private readonly folder = mkdtempSync(join(tmpdir(), 'shoal-chaos-'));
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly exit: Promise<unknown[]>;
  private readonly events = new EventEmitter();

  constructor({ job, hosts, livenessMs, rounds = 0 }: Setting) {
    const flags = hosts.length > 0 ? ['--hosts', hosts.join(), '--launcher', 'on'] : [];
    const words = [
      pathOf('../../bin/shoal.js'),
      'run',
      pathOf(`${job}-job.ts`),
      ...flags,
      '--',
      join(this.folder, 'stop'),
    ];
    // Every process of the job inherits CHAOS_RUN, which is how they are found.
    const env = {
      ...process.env,
      CHAOS_RUN: this.folder,
      CHAOS_LIVENESS_MS: String(livenessMs),
      CHAOS_ROUNDS: String(rounds),
    };
    this.child = spawn(process.execPath, [...words, ...hosts], { env });
    this.exit = once(this.child, 'close');
    createInterface({ input: this.child.stderr }).on('line', (line) => this.hear(line));
  }

  note(line: string): void {
    if (this.log.push(line) > KEPT_LINES) this.log.shift();
  }

  /** Does nothing if the process has gone, whoever has its id now. */
  signal(pid: number, signal: NodeJS.Signals): boolean {
    try {
      return this.owns(pid) && process.kill(pid, signal);
    } catch {
      return false;
    }
  }

  /** Resolves once the full group has played a round that began after this call, and none of `victims` is left. */
  async recover(victims: readonly number[]): Promise<void> {
    const since = Date.now();
    const recovered = async (): Promise<void> => {
      while (!(this.health?.startedAt > since) || victims.some((pid) => this.owns(pid))) {
        await once(this.events, 'health');
      }
    };
    const ended = this.exit.then(([code]) => Promise.reject(new Error(`the job ended with code ${code}`)));
    await unlessHung(Promise.race([recovered(), ended]), () =>
      this.health?.startedAt > since ? `the end of ${victims.filter((pid) => this.owns(pid))}` : 'a full round',
    );
  }

  async finish(): Promise<void> {
    writeFileSync(join(this.folder, 'stop'), '');
    await unlessHung(this.exit, () => "the job's end");
    await this.ended();
  }

  /** Resolves once the job has succeeded and left nothing behind. */
  async ended(): Promise<void> {
    const [code] = await this.exit;
    if (code !== 0) throw new Error(`the job ended with code ${code}`);
    for (let waitedMs = 0; this.processes().length > 0; waitedMs += 50) {
      if (waitedMs > 5000) throw new Error(`processes are left: ${this.processes().join(', ')}`);
      await sleep(50);
    }
  }

  dispose(): void {
    for (const pid of this.processes()) this.signal(pid, 'SIGKILL');
    rmSync(this.folder, { recursive: true, force: true });
  }

  private hear(line: string): void {
    if (line.startsWith('healthy ')) {
      this.health = JSON.parse(line.slice('healthy '.length));
      if (this.health.state) this.states.push(this.health.state);
      this.events.emit('health');
      return;
    }
    if (line.startsWith('driver ')) this.driverPid = Number(line.slice('driver '.length));
    if (line.includes('resumes from checkpoint')) this.recoveries.fromCheckpoint++;
    if (line.includes('start from nothing')) this.recoveries.fromNothing++;
    this.note(line);
  }

  private processes(): number[] {
    return readdirSync('/proc')
      .map(Number)
      .filter((pid) => pid > 0 && this.owns(pid));
  }

  private owns(pid: number): boolean {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'latin1').includes(`CHAOS_RUN=${this.folder}\0`);
    } catch {
      return false;
    }
  }
}

function unlessHung<T>(work: Promise<T>, what: () => string): Promise<T> {
  const hung = sleep(HANG_MS, undefined, { ref: false }).then(() => {
    throw new Error(`hang: waited ${HANG_MS / 1000} s for ${what()}`);
  });
  return Promise.race([work, hung]);
}
