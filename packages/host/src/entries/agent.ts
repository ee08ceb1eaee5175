import { hostname } from 'node:os';
import { createInterface } from 'node:readline';
import { messageOf, type ShoalError } from '@shoal/base';
import { dial, dialAny, greet, type Link, ReconnectingLink, Session, type TcpAddress } from '@shoal/wire';
import {
  type AgentBoot,
  BOOT_REQUEST,
  costOfLine,
  type FromAgent,
  OUTPUT_WINDOW,
  type ToAgent,
} from '../agent-protocol.ts';
import { HostAgent } from '../host-agent.ts';

type Connection = { readonly link: Link; readonly address: TcpAddress };

const FIND_DRIVER_MS = 10_000;

/** Starts the evaluators of one job on this host, and ends them when the driver is gone or out of reach. */
export async function serve(): Promise<void> {
  const boot = await readBoot();
  const { id, job, isolation, cwd } = boot;
  const { token, livenessTimeoutMs } = job;
  process.chdir(cwd);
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
    else agent.start({ ...job, ...message.site }, { isolation, memoryMb: message.memoryMb });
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

async function readBoot(): Promise<AgentBoot> {
  const { stdin, stdout, stderr } = process;
  if (stdin.isTTY) stdin.setRawMode(true);
  // A launcher may pass on only one of the two.
  for (const stream of [stdout, stderr]) stream.on('error', () => {}).write(`${BOOT_REQUEST}\n`);
  for await (const line of createInterface({ input: stdin })) if (line.startsWith('{')) return JSON.parse(line);
  throw new Error('the agent got nothing on stdin: the launcher must pass it on, and no login script may read it');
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
