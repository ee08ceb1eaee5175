/**
 * The reaper cleans up if this process is killed. It is a shell, since that costs next to nothing to start, and it
 * runs only while a plan is registered. Each line on its stdin is a script for all the plans, and it runs the last
 * whole line when its stdin closes.
 */
import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';

/** Carried out in this order. */
export interface CleanupPlan {
  /** A process group that gets SIGKILL. */
  readonly killGroup?: number;
  /** A process that gets SIGTERM, so that it can release what it holds elsewhere. */
  readonly terminate?: number;
  readonly command?: readonly string[];
  readonly removeFolder?: string;
}

const COMMAND_TIMEOUT_S = 120;

/** Slurm and Kubernetes send SIGTERM to every process. The last line ends the timers, which are in its own group. */
const SCRIPT = `: shoal-reaper
trap '' TERM
newline='
'
run() { "$@" & pid=$!; (sleep ${COMMAND_TIMEOUT_S} && kill -s KILL $pid) & wait $pid; }
while read -r line; do script=$line; done
eval "$script"
kill -s KILL 0`;

const plans = new Set<CleanupPlan>();
let reaper: Writable | undefined;

/** Returns a function that withdraws the plan. Call it as soon as a process has exited, since its id may be reused. */
export function registerCleanup(plan: CleanupPlan): () => void {
  plans.add(plan);
  updateReaper();
  return () => void (plans.delete(plan) && updateReaper());
}

function updateReaper(): void {
  if (process.platform === 'win32') return;
  reaper ??= startReaper();
  reaper?.write(`${toScript([...plans])}\n`);
  if (plans.size > 0) return;
  reaper?.end();
  reaper = undefined;
}

function toScript(all: readonly CleanupPlan[]): string {
  const groups = all.flatMap(({ killGroup }) => (killGroup ? -killGroup : []));
  const pids = all.flatMap(({ terminate }) => terminate ?? []);
  return [
    ...(groups.length > 0 ? [`kill -s KILL -- ${groups.join(' ')}`] : []),
    ...(pids.length > 0 ? [`kill -s TERM ${pids.join(' ')}`] : []),
    ...all.flatMap(({ command }) => (command ? `run ${command.map(quote).join(' ')}` : [])),
    ...all.flatMap(({ removeFolder }) => (removeFolder ? `rm -rf -- ${quote(removeFolder)}` : [])),
  ].join('; ');
}

/** One word for the shell, on one line, whatever it holds. */
function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''").replaceAll('\n', `'"$newline"'`)}'`;
}

/** Undefined if this process is out of file descriptors. */
function startReaper(): Writable | undefined {
  const shell = spawn('/bin/sh', ['-c', SCRIPT], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const warn = (problem: string): void => {
    // A supervised process ends itself with its parent, unless it is stopped. Nothing else would run a command.
    if (![...plans].some(({ command }) => command)) return;
    process.emitWarning(`the reaper process ${problem}, so a SIGKILL of this command would leave its run behind`);
  };
  shell.on('error', (error) => warn(`could not start (${error.message})`)).unref();
  shell.on('exit', (code, signal) => {
    if (reaper !== shell.stdin) return;
    // One that failed by itself would fail again.
    if (!signal) return warn(`has failed (exit code ${code})`);
    reaper = undefined;
    updateReaper();
  });
  return shell.stdin?.on('error', () => {});
}
