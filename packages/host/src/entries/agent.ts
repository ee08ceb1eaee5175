import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { messageOf, type ShoalError } from '@shoal/base';
import { dial, dialAny, greet, type Link, ReconnectingLink, Session, type TcpAddress } from '@shoal/wire';
import {
  type AgentBoot,
  type Bootstrap,
  costOfLine,
  type FromAgent,
  OUTPUT_WINDOW,
  type ToAgent,
} from '../agent-protocol.ts';
import { HostAgent, type StartOptions } from '../host-agent.ts';

type Connection = { readonly link: Link; readonly address: TcpAddress };

const FIND_DRIVER_MS = 10_000;

/** Starts the evaluators of one job on this host, and ends them when the driver is gone or out of reach. */
export async function serve(boot: AgentBoot, bootstrap: Bootstrap): Promise<void> {
  const { id, job, isolation } = boot;
  const { token, livenessTimeoutMs } = job;
  const place = await findJob(boot, bootstrap);
  const { link, address } = await findDriver(boot);

  let unprinted = 0;
  const countOutput = (cost: number): void => {
    const wasOver = unprinted > OUTPUT_WINDOW;
    unprinted += cost;
    if (wasOver || unprinted > OUTPUT_WINDOW) agent.pauseOutput(unprinted > OUTPUT_WINDOW);
  };
  const agent: HostAgent = new HostAgent({
    answersHeartbeats: true,
    driverHost: () => address.host,
    exit: (evaluatorId, exit) => session.send({ type: 'exit', evaluatorId, exit }),
    output(label, line): void {
      session.send({ type: 'output', label, line });
      countOutput(costOfLine(line));
    },
  });
  const quit = async (problem?: string): Promise<void> => {
    await agent.close();
    if (problem) console.error(problem);
    process.exit(problem ? 1 : 0);
  };
  const handle = (message: ToAgent): void => {
    if (message.type === 'kill') agent.kill(message.evaluatorId);
    else if (message.type === 'printed') countOutput(-message.cost);
    else if (message.type === 'close') void quit();
    else if (message.type === 'redirect') agent.redirect(message.move);
    else agent.start({ ...job, ...message.boot }, { ...place, isolation, memoryMb: message.memoryMb });
  };
  const uplink = new ReconnectingLink({
    connect: (signal) => dial(address, token, { connectTimeoutMs: livenessTimeoutMs / 4, signal }),
    giveUpAfterMs: livenessTimeoutMs,
    silenceMs: livenessTimeoutMs / 4,
    isFinal: isDriverGone,
    giveUp: (error) => void quit(messageOf(error)),
    adopt(fresh: Link): void {
      greet(fresh, { id });
      session.attach(fresh);
    },
  });
  const session: Session<ToAgent, FromAgent> = new Session({
    message: handle,
    connection: (connected) => connected || uplink.reconnect(),
    dismissed: (reason) => void quit(reason),
  });
  session.watch(livenessTimeoutMs, () => void quit(`the driver showed no sign of life for ${livenessTimeoutMs} ms`));
  uplink.hold(link);
}

/** A runtime that was sent has no compiler, so it runs only bundles. */
async function findJob(boot: AgentBoot, bootstrap: Bootstrap): Promise<Pick<StartOptions, 'cwd' | 'env'>> {
  const { runtime, cwd, sources, included } = boot;
  const missing = bootstrap.fetched
    ? runtime.folder
    : ([cwd, ...included].find((path) => !existsSync(path)) ?? sources.find(bootstrap.differs)?.[0]);
  if (missing) return (await import('../fetched-job.ts')).fetchJob(bootstrap, missing);
  process.chdir(cwd);
  return {};
}

/** The driver cannot know which of its addresses this host can reach. Loopback goes first if it may be the same host. */
async function findDriver(boot: AgentBoot): Promise<Connection> {
  const { hosts, port, driverHostname, job } = boot;
  const tryAll = (candidates: readonly string[]): Promise<Connection> => {
    const addresses = candidates.map((host) => ({ host, port, secure: true }));
    return dialAny(addresses, job.token, { signal: AbortSignal.timeout(FIND_DRIVER_MS) });
  };
  const mayBeSameHost = job.driver.host === '' && driverHostname === hostname();
  return mayBeSameHost ? tryAll(['127.0.0.1']).catch(() => tryAll(hosts)) : tryAll(hosts);
}

function isDriverGone({ code, cause }: ShoalError): boolean {
  return code === 'UNAUTHORIZED' || (cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNREFUSED';
}
