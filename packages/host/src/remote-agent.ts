import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { deferred, entryUrl, ShoalError, Watchdog } from '@shoal/base';
import { type AgentBoot, BOOT_REQUEST } from './agent-protocol.ts';
import { describeExit, killGroup, onLines } from './supervised-process.ts';

const START_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 2000;
const KEPT_LINES = 5;
/** How long an agent has to ask for its boot data, since a launcher may hold its output back. */
const REQUEST_TIMEOUT_MS = 5000;
/** It comes back if the launcher has a terminal. */
const ECHO_PROBE = 'shoal: is this echoed?';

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
    const lastLines: string[] = [];
    const fail = (problem: string): void => {
      const message = `cannot start evaluators on ${this.host}: ${[`${command} ${problem}`, ...lastLines].join('\n  ')}`;
      this.arrival.reject(new ShoalError('UNREACHABLE', message));
    };
    if (this.exit) return this.arrival.promise;
    const child = spawn(command, [...args, this.host, ...agentCommand()], { detached: true });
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
    // A terminal would echo the token, perhaps into a recording of the session, so the agent first turns that off.
    const sendBoot = (): void => void (child.stdin.writable && child.stdin.end(`${JSON.stringify(boot)}\n`));
    const unasked = setTimeout(sendBoot, REQUEST_TIMEOUT_MS);
    child.stdin.on('error', () => {}).write(`${ECHO_PROBE}\n`);
    for (const stream of [child.stdout, child.stderr] as Readable[]) {
      onLines(stream, (printed) => {
        const line = printed.replaceAll(boot.job.token, '***');
        if (line.includes(BOOT_REQUEST)) sendBoot();
        else if (line.includes(ECHO_PROBE)) clearTimeout(unasked);
        else if (this.arrived) this.events.output(line);
        else if (lastLines.push(line) > KEPT_LINES) lastLines.shift();
      });
    }
    await this.arrival.promise.finally(() => {
      timer.stop();
      clearTimeout(unasked);
    });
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

/**
 * Some launchers hand their words to a shell and some do not, so none may need quoting. The script cannot come on
 * stdin: on a terminal Node would start a REPL, which keeps a history.
 */
function agentCommand(): string[] {
  const node = /^[\w@%+:,./-]+$/.test(process.execPath) ? process.execPath : 'node';
  const script = `import(${JSON.stringify(entryUrl('agent'))}).then((agent) => agent.serve())
    .catch((error) => { console.error(error.message); process.exit(1); })`;
  const escaped = encodeURIComponent(script).replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return [node, `--import=data:text/javascript,${escaped}`, '--eval=0'];
}
