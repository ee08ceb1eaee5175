import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { deferred, entryUrl } from '@shoal/task';
import { ShoalError, Watchdog } from '@shoal/wire';
import { describeExit, killGroup, onLines } from '../launch/supervised-process.ts';
import type { AgentBoot } from './agent-protocol.ts';

const START_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 2000;
const KEPT_LINES = 5;

export interface AgentEvents {
  output(line: string): void;
  /** The launcher has ended and the link is down, so the agent is not coming back. */
  lost(reason: string): void;
}

/** The launcher process, such as ssh, that runs the agent of one host. */
export class RemoteAgent {
  private readonly arrival = deferred();
  private readonly ending = deferred();
  private child: ChildProcess | undefined;
  private arrived = false;
  private connected = false;
  private exit: string | undefined;

  constructor(
    readonly id: string,
    private readonly host: string,
    private readonly events: AgentEvents,
  ) {}

  /** Resolves once the agent has dialled in. */
  async start([command, ...args]: readonly string[], boot: AgentBoot): Promise<void> {
    // Some launchers hand their words to a shell and some do not, so the command has none that would need quoting.
    // Everything else, the token included, comes as a script on stdin.
    const node = /^[\w@%+:,./-]+$/.test(process.execPath) ? process.execPath : 'node';
    const script = `import(${JSON.stringify(entryUrl('agent'))}).then((agent) => agent.serve(${JSON.stringify(boot)}))
      .catch((error) => { console.error(error.message); process.exit(1); })`;
    const lastLines: string[] = [];
    const fail = (problem: string): void => {
      const message = `cannot start evaluators on ${this.host}: ${[`${command} ${problem}`, ...lastLines].join('\n  ')}`;
      this.arrival.reject(new ShoalError('UNREACHABLE', message));
    };
    if (this.exit) return this.arrival.promise;
    const child = spawn(command, [...args, this.host, node, '-'], { detached: true });
    const timer = new Watchdog(START_TIMEOUT_MS, () => fail(`brought no answer within ${START_TIMEOUT_MS / 1000} s`));
    const ended = (exit: string): void => {
      this.exit ??= exit;
      fail(exit);
      this.ending.resolve();
      this.checkLost();
    };
    this.child = child;
    child.on('error', (error) => ended(`could not start: ${error.message}`));
    child.on('close', (code, signal) => ended(describeExit(code, signal)));
    child.stdin.on('error', () => {}).end(script);
    for (const stream of [child.stdout, child.stderr] as Readable[]) {
      onLines(stream, (line) => {
        if (this.arrived) this.events.output(line);
        else if (lastLines.push(line.replaceAll(boot.job.token, '***')) > KEPT_LINES) lastLines.shift();
      });
    }
    await this.arrival.promise.finally(() => timer.stop());
  }

  connection(connected: boolean): void {
    this.connected = connected;
    this.arrived = true;
    this.arrival.resolve();
    this.checkLost();
  }

  /** With `patient`, an agent that was told to close gets a moment to do so. */
  async stop(patient: boolean): Promise<void> {
    const { child } = this;
    if (!child) {
      this.exit = 'was not needed';
      return this.arrival.reject(new ShoalError('DRIVER_CLOSED', `${this.host} was not needed any more`));
    }
    const kill = (): void => {
      killGroup(child);
      for (const stream of child.stdio) stream?.destroy();
    };
    const timer = setTimeout(kill, patient && this.connected ? STOP_TIMEOUT_MS : 0);
    await this.ending.promise;
    clearTimeout(timer);
  }

  private checkLost(): void {
    if (this.arrived && this.exit && !this.connected) this.events.lost(`its agent ${this.exit}`);
  }
}
