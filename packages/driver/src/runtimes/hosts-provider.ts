import { hostname } from 'node:os';
import { Worker } from 'node:worker_threads';
import { deferred, entryUrl, invalid, messageOf, ShoalError } from '@shoal/base';
import type { AgentBoot, FromLinkThread, ToAgent, ToLinkThread } from '@shoal/host';
import { costOfLine, type Exit, Launcher, NEVER_STARTED, OUTPUT_ACK_INTERVAL, RemoteAgent } from '@shoal/host';
import type { DriverMove } from '@shoal/task';
import { externalHosts } from '@shoal/wire';
import type { EvaluatorRequest } from '../types.ts';
import { HostBalancer, type LocatedHost } from './host-balancer.ts';
import { HostSupply } from './host-supply.ts';
import type { JobCode, Provider, RuntimeContext } from './runtime.ts';

interface HostsSettings extends Pick<Launcher, 'command' | 'nodes'> {
  readonly locatedHosts: readonly LocatedHost[];
  readonly code: JobCode;
}

interface HostState {
  readonly host: string;
  readonly agent: RemoteAgent;
  readonly ready: Promise<void>;
  /** The cost of the output that has been printed since the agent was last told. */
  printed: number;
}

/** Runs an agent on each host that is needed, and has the agents start the evaluators. */
export class HostsProvider implements Provider {
  private readonly balancer: HostBalancer;
  private readonly isolation: AgentBoot['isolation'];
  private readonly links: Worker;
  private readonly port = deferred<number>();
  private readonly byHost = new Map<string, HostState>();
  private readonly byAgent = new Map<string, HostState>();
  /** Evaluators that their agent has been told to start. */
  private readonly started = new Set<string>();
  private readonly launcher: Launcher;
  private readonly supply: HostSupply;
  private readonly stopping: Promise<void>[] = [];
  private lastAgent = 0;
  private move: DriverMove | undefined;
  private failure: ShoalError | undefined;

  constructor(
    { locatedHosts, command, nodes, code }: HostsSettings,
    private readonly context: RuntimeContext,
  ) {
    const { isolation, boot } = context;
    if (isolation === 'inline') throw invalid('isolation', "'process' or 'thread' on other hosts", isolation);
    this.isolation = isolation;
    this.balancer = new HostBalancer(locatedHosts);
    this.launcher = new Launcher(command, nodes);
    this.supply = new HostSupply(code, context);
    this.links = new Worker(entryUrl('agent-links-thread'), { workerData: boot, execArgv: [] });
    this.links.on('message', (message: FromLinkThread) => this.onLinkEvent(message));
    this.links.on('error', (error) => this.fail(messageOf(error)));
    this.links.on('exit', (code) => this.fail(`it exited with code ${code}`));
  }

  async launch(ids: readonly string[], request: EvaluatorRequest): Promise<void> {
    if (this.failure) throw this.failure;
    const starts = this.balancer.place(ids, request).map(async (place, index) => {
      const id = ids[index];
      const { agent, ready } = this.byHost.get(place.host) ?? this.startAgent(place.host);
      await ready;
      if (this.balancer.hostOf(id) === undefined) return;
      this.started.add(id);
      this.send(agent, { type: 'start', boot: { ...place, id, machine: agent.id }, memoryMb: request.memoryMb });
    });
    await Promise.all(starts);
  }

  kill(evaluatorId: string): void {
    const state = this.byHost.get(this.balancer.hostOf(evaluatorId) ?? '');
    if (state && this.started.has(evaluatorId)) this.send(state.agent, { type: 'kill', evaluatorId });
    else this.exited(evaluatorId, NEVER_STARTED);
  }

  redirect(move: DriverMove): void {
    this.move = move;
    for (const { agent } of this.byHost.values()) this.send(agent, { type: 'redirect', move });
  }

  async close(): Promise<void> {
    for (const { agent } of this.byHost.values()) {
      this.send(agent, { type: 'close' });
      this.stopping.push(agent.stop(true));
    }
    await Promise.all(this.stopping);
    await this.links.removeAllListeners('exit').terminate();
  }

  /** Without the links no exit would be reported again, so every host is given up. */
  private fail(reason: string): void {
    if (this.failure) return;
    this.failure = new ShoalError('DRIVER_FAILED', `the thread that holds the links to the hosts has died: ${reason}`);
    this.port.reject(this.failure);
    this.context.fail(this.failure);
    for (const id of [...this.byAgent.keys()]) this.lose(id, this.failure.message);
  }

  private startAgent(host: string): HostState {
    const { boot: job, output } = this.context;
    const id = `agent-${++this.lastAgent}`;
    const agent = new RemoteAgent(id, host, this.launcher, {
      answer: (request) => this.supply.answer(host, request),
      output: (line) => output(host, line),
      lost: (reason) => this.lose(id, reason),
    });
    const start = async (): Promise<void> => {
      const port = await this.port.promise;
      const hosts = job.driver.host ? [job.driver.host] : [...externalHosts(), '127.0.0.1'];
      const driver = { hosts, port, driverHostname: hostname() };
      await agent.start({ id, job, isolation: this.isolation, ...driver, ...this.supply.describe() });
    };
    this.command({ type: 'expect', agent: id });
    if (this.move) this.send(agent, { type: 'redirect', move: this.move });
    const state = { host, agent, ready: start(), printed: 0 };
    state.ready.catch(() => this.lose(id, 'it could not be reached'));
    this.byHost.set(host, state);
    this.byAgent.set(id, state);
    return state;
  }

  private onLinkEvent(event: FromLinkThread): void {
    const { livenessTimeoutMs } = this.context.boot;
    if (event.type === 'listening') this.port.resolve(event.port);
    else if (event.type === 'connection') this.byAgent.get(event.agent)?.agent.connection(event.connected);
    else if (event.type === 'silent') this.lose(event.agent, `it showed no sign of life for ${livenessTimeoutMs} ms`);
    else if (event.message.type === 'output') this.print(event.agent, event.message.label, event.message.line);
    else this.exited(event.message.evaluatorId, event.message.exit);
  }

  private print(agentId: string, label: string, line: string): void {
    this.context.output(label, line);
    const state = this.byAgent.get(agentId);
    if (!state) return;
    state.printed += costOfLine(line);
    if (state.printed < OUTPUT_ACK_INTERVAL) return;
    this.send(state.agent, { type: 'printed', cost: state.printed });
    state.printed = 0;
  }

  private lose(agentId: string, reason: string): void {
    const state = this.byAgent.get(agentId);
    if (!state) return;
    const { host, agent } = state;
    this.byAgent.delete(agentId);
    this.byHost.delete(host);
    this.command({ type: 'drop', agent: agentId });
    this.stopping.push(agent.stop(false));
    const exit = { reason: `was lost with ${host}: ${reason}`, clean: false, silent: true };
    for (const id of this.balancer.lose(host)) if (this.started.has(id)) this.exited(id, exit);
  }

  private exited(evaluatorId: string, exit: Exit): void {
    this.balancer.release(evaluatorId);
    this.started.delete(evaluatorId);
    this.context.exit(evaluatorId, exit);
  }

  private send(agent: RemoteAgent, message: ToAgent): void {
    this.command({ type: 'send', agent: agent.id, message });
  }

  private command(command: ToLinkThread): void {
    this.links.postMessage(command);
  }
}
