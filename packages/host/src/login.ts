import { deferred, jsonLine, tryCall, Watchdog } from '@shoal/base';
import { type AgentBoot, type AgentRequest, REQUEST_PREFIX } from './agent-protocol.ts';
import { BOOTSTRAP_FLAGS } from './bootstrap.ts';
import { onLines, type ProcessEnd, Subprocess } from './subprocess.ts';

export const SILENCE_TIMEOUT_MS = 30_000;
const KEPT_LINES = 5;
/** How long an agent has to ask for its boot data, since a launcher may hold its output back. */
const REQUEST_TIMEOUT_MS = 5000;
/** Written first. If it is echoed, the launcher has a terminal, and the boot data waits until it is asked for. */
const ECHO_PROBE = 'shoal: is this echoed?';
/** Bytes travel as lines of base64, which pass through a terminal. */
const BYTES_PER_LINE = 48 * 1024;

export interface LoginEvents {
  /** Resolves with bytes or with a value for JSON. */
  answer(request: Exclude<AgentRequest, { what: 'boot' }>): Promise<unknown>;
  output(line: string): void;
  /** The agent will not start: `answer` has failed, or, without an error, the host has been silent for too long. */
  failed(error?: unknown): void;
}

/** One run of a launcher, and the answers on its stdin to what the agent asks for as it starts. */
export class Login {
  private readonly firstRequest = deferred();
  /** Resolves once Node runs on the host. */
  readonly reached = this.firstRequest.promise;
  readonly ended: Promise<ProcessEnd>;
  /** What the launcher has printed before the agent was up. */
  readonly lastLines: string[] = [];
  private readonly launcher: Subprocess;
  private readonly requests = new Set<AgentRequest['what']>();
  private readonly bootTimer: NodeJS.Timeout;
  private watchdog: Watchdog | undefined;
  private starting = true;

  /** `command` ends in the host's Node. */
  constructor(
    command: readonly string[],
    private readonly boot: AgentBoot,
    private readonly events: LoginEvents,
  ) {
    this.launcher = new Subprocess([...command, ...BOOTSTRAP_FLAGS]);
    const { child, closed } = this.launcher;
    this.ended = closed;
    this.watch();
    // A terminal would echo the token, perhaps into a recording of the session, so the agent first turns that off.
    this.bootTimer = setTimeout(() => this.send('boot', boot), REQUEST_TIMEOUT_MS);
    void closed.then(() => this.finishStart());
    child.stdin?.write(`${ECHO_PROBE}\n`);
    for (const stream of [child.stdout, child.stderr]) if (stream) onLines(stream, (line) => this.read(line));
  }

  get hasReached(): boolean {
    return this.requests.size > 0;
  }

  /** The agent needs nothing more on stdin. */
  finishStart(): void {
    this.starting = false;
    this.watchdog?.stop();
    clearTimeout(this.bootTimer);
    this.launcher.child.stdin?.end();
  }

  kill(): void {
    this.launcher.killGroup();
    this.launcher.closePipes();
  }

  private watch(): void {
    this.watchdog?.stop();
    if (this.starting) this.watchdog = new Watchdog(SILENCE_TIMEOUT_MS, () => this.events.failed());
  }

  private read(printed: string): void {
    const [, json] = printed.split(REQUEST_PREFIX);
    const request: AgentRequest | undefined = json === undefined ? undefined : tryCall(() => JSON.parse(json));
    const line = printed.replaceAll(this.boot.job.token, '***');
    if (request) this.serve(request).catch((error) => this.events.failed(error));
    else if (line.includes(ECHO_PROBE)) clearTimeout(this.bootTimer);
    else if (!this.starting) this.events.output(line);
    else if (this.lastLines.push(line) > KEPT_LINES) this.lastLines.shift();
  }

  private async serve(request: AgentRequest): Promise<void> {
    if (!this.starting || this.requests.has(request.what)) return;
    this.requests.add(request.what);
    this.firstRequest.resolve();
    clearTimeout(this.bootTimer);
    // The time that it takes to pack something is not the host's silence.
    this.watchdog?.stop();
    const answer = request.what === 'boot' ? this.boot : await this.events.answer(request);
    this.watch();
    await this.send(request.what, answer);
  }

  private async send(to: AgentRequest['what'], answer: unknown): Promise<void> {
    const bytes = Buffer.isBuffer(answer) ? answer : undefined;
    for (let at = 0; bytes && at < bytes.length && this.starting; at += BYTES_PER_LINE) {
      await this.write(`+${bytes.toString('base64', at, at + BYTES_PER_LINE)}\n`);
      this.watchdog?.feed();
    }
    await this.write(jsonLine({ to, value: bytes ? undefined : answer }));
  }

  /** A launcher that takes no more has ended or will time out, and that is what gets reported. */
  private write(line: string): Promise<unknown> {
    return new Promise((resolve) => this.launcher.child.stdin.write(line, resolve));
  }
}
