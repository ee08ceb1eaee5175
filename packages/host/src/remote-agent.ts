import { deferred, entryUrl, ShoalError, Watchdog } from '@shoal/base';
import { type AgentBoot, BOOT_REQUEST } from './agent-protocol.ts';
import { describeEnd, onLines, Subprocess } from './subprocess.ts';

const START_TIMEOUT_MS = 30_000;
const STOP_TIMEOUT_MS = 2000;
const KEPT_LINES = 5;
/** How long an agent has to ask for its boot data, since a launcher may hold its output back. */
const REQUEST_TIMEOUT_MS = 5000;
/** Written first. If it is echoed, the launcher has a terminal, and the boot data waits until it is asked for. */
const ECHO_PROBE = 'shoal: is this echoed?';

export interface AgentEvents {
  output(line: string): void;
  /** The launcher has ended and the link is down, so the agent is not coming back. */
  lost(reason: string): void;
}

/** The launcher process, such as ssh, that runs the agent of one host. */
export class RemoteAgent {
  private readonly firstConnection = deferred();
  private launcher: Subprocess | undefined;
  private link: 'awaited' | 'up' | 'down' = 'awaited';
  /** How the launcher ended. */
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
      this.firstConnection.reject(new ShoalError('UNREACHABLE', message));
    };
    if (this.exit) return this.firstConnection.promise;
    this.launcher = new Subprocess([command, ...args, this.host, ...agentCommand()]);
    const { child, closed } = this.launcher;
    const timer = new Watchdog(START_TIMEOUT_MS, () => fail(`brought no answer within ${START_TIMEOUT_MS / 1000} s`));
    void closed.then((end) => {
      this.exit = describeEnd(end);
      fail(this.exit);
      this.checkLost();
    });
    // A terminal would echo the token, perhaps into a recording of the session, so the agent first turns that off.
    const sendBoot = (): void => void (child.stdin.writable && child.stdin.end(`${JSON.stringify(boot)}\n`));
    const bootTimer = setTimeout(sendBoot, REQUEST_TIMEOUT_MS);
    child.stdin.write(`${ECHO_PROBE}\n`);
    for (const stream of [child.stdout, child.stderr]) {
      onLines(stream, (printed) => {
        const line = printed.replaceAll(boot.job.token, '***');
        if (line.includes(BOOT_REQUEST)) sendBoot();
        else if (line.includes(ECHO_PROBE)) clearTimeout(bootTimer);
        else if (this.link !== 'awaited') this.events.output(line);
        else if (lastLines.push(line) > KEPT_LINES) lastLines.shift();
      });
    }
    await this.firstConnection.promise.finally(() => {
      timer.stop();
      clearTimeout(bootTimer);
    });
  }

  connection(connected: boolean): void {
    this.link = connected ? 'up' : 'down';
    this.firstConnection.resolve();
    this.checkLost();
  }

  /** If `graceful`, an agent that was told to close gets a moment to do so. */
  async stop(graceful: boolean): Promise<void> {
    const { launcher } = this;
    if (!launcher) {
      this.exit = 'was not needed';
      return this.firstConnection.reject(new ShoalError('DRIVER_CLOSED', `${this.host} was not needed any more`));
    }
    const kill = (): void => {
      launcher.killGroup();
      launcher.closePipes();
    };
    const timer = setTimeout(kill, graceful && this.link === 'up' ? STOP_TIMEOUT_MS : 0);
    await launcher.closed;
    clearTimeout(timer);
  }

  private checkLost(): void {
    if (this.exit && this.link === 'down') this.events.lost(`its agent ${this.exit}`);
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
