import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, ShoalError } from '@shoal/base';
import PQueue from 'p-queue';
import type { AgentBoot } from './agent-protocol.ts';
import { Login, type LoginEvents, SILENCE_TIMEOUT_MS } from './login.ts';
import { describeEnd, type ProcessEnd } from './subprocess.ts';

const STOP_TIMEOUT_MS = 2000;
/** By default, sshd drops logins once 10 are under way, and on a jump host those of all the hosts count together. */
const CONCURRENT_LOGINS = { atFirst: 32, afterDrop: 8 };
const RETRY_PAUSES_MS = [100, 200, 400, 800, 1600, 3200];
const SSH_FAILED = 255;
const DROPPED = /(kex|ssh)_exchange_identification|Connection (closed|reset) by|MaxStartups/;
/** With a jump host, these come ahead of the same words as a drop. */
const REFUSED = /open failed|forwarding failed|Permission denied|Host key|Could not resolve|connect to host/;
/** From a shell that cannot find or run the program, and from a Node that is too old for its flags. */
const NO_NODE = [126, 127, 9];

/** How to start Node on a host. */
export class Launcher {
  readonly logins = new PQueue({ concurrency: CONCURRENT_LOGINS.atFirst });

  /** Each of `nodes` is tried in turn, in a login of its own. */
  constructor(
    readonly command: readonly string[],
    readonly nodes: readonly string[],
  ) {}
}

export interface AgentEvents extends Pick<LoginEvents, 'answer' | 'output'> {
  /** The launcher has ended and the link is down, so the agent is not coming back. */
  lost(reason: string): void;
}

/** The launcher process, such as ssh, that runs the agent of one host. */
export class RemoteAgent {
  private readonly firstConnection = deferred<undefined>();
  private login: Login | undefined;
  private link: 'awaited' | 'up' | 'down' = 'awaited';
  private stopped = false;
  /** How the launcher ended. */
  private exit: string | undefined;

  constructor(
    readonly id: string,
    private readonly host: string,
    private readonly launcher: Launcher,
    private readonly events: AgentEvents,
  ) {}

  /** Resolves once the agent has dialled in. */
  async start(boot: AgentBoot): Promise<void> {
    const { logins, nodes } = this.launcher;
    const untried = [...nodes];
    const pauses = [...RETRY_PAUSES_MS];
    const printed: string[] = [];
    for (;;) {
      const login = await logins.add(() => this.logIn(untried[0], boot));
      const end = await Promise.race([this.firstConnection.promise, login.ended]);
      if (!end) return this.watch(login);
      if (wasDropped(login, end) && pauses.length > 0) {
        logins.concurrency = CONCURRENT_LOGINS.afterDrop;
        await Promise.race([this.firstConnection.promise, sleep((pauses.shift() as number) * (0.5 + Math.random()))]);
        continue;
      }
      printed.push(...login.lastLines);
      untried.shift();
      // Launchers other than ssh have exit codes of their own for a program that is not there.
      const mayLackNode = !login.hasReached && Boolean(end.code) && end.code !== SSH_FAILED;
      if (mayLackNode && untried.length > 0) continue;
      if (mayLackNode && NO_NODE.includes(end.code as number)) {
        printed.push(`It needs Node 20.19 or later as ${nodes.join(' or ')}. Name another path with --remote-node`);
      }
      throw this.unreachable(describeEnd(end), printed);
    }
  }

  connection(connected: boolean): void {
    this.link = connected ? 'up' : 'down';
    this.login?.finishStart();
    this.firstConnection.resolve(undefined);
    this.checkLost();
  }

  /** If `graceful`, an agent that was told to close gets a moment to do so. */
  async stop(graceful: boolean): Promise<void> {
    const { login } = this;
    this.stopped = true;
    this.firstConnection.reject(new ShoalError('DRIVER_CLOSED', `${this.host} was not needed any more`));
    if (!login) return;
    const timer = setTimeout(() => login.kill(), graceful && this.link === 'up' ? STOP_TIMEOUT_MS : 0);
    await login.ended;
    clearTimeout(timer);
  }

  /** Resolves once the login is no longer under way. */
  private async logIn(node: string, boot: AgentBoot): Promise<Login> {
    if (this.stopped) await this.firstConnection.promise;
    const silence = (): ShoalError => {
      const cause = login.hasReached ? '' : ', as happens when a login script such as .bashrc reads stdin or waits';
      return this.unreachable(`brought no answer within ${SILENCE_TIMEOUT_MS / 1000} s${cause}`, login.lastLines);
    };
    const login: Login = new Login([...this.launcher.command, this.host, node], boot, {
      ...this.events,
      failed: (error = silence()) => this.firstConnection.reject(error),
    });
    this.login = login;
    await Promise.race([this.firstConnection.promise, login.reached, login.ended]);
    return login;
  }

  private watch(login: Login): void {
    void login.ended.then((end) => {
      this.exit = describeEnd(end);
      this.checkLost();
    });
  }

  private checkLost(): void {
    if (this.exit && this.link === 'down') this.events.lost(`its agent ${this.exit}`);
  }

  private unreachable(problem: string, lines: readonly string[]): ShoalError {
    const details = [`${this.launcher.command[0]} ${problem}`, ...new Set(lines)].join('\n  ');
    return new ShoalError('UNREACHABLE', `cannot start evaluators on ${this.host}: ${details}`);
  }
}

function wasDropped({ hasReached, lastLines }: Login, { code }: ProcessEnd): boolean {
  const printed = lastLines.join('\n');
  return !hasReached && code === SSH_FAILED && DROPPED.test(printed) && !REFUSED.test(printed);
}
