import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { Watchdog } from '@shoal/base';

/** A socket to the agent, which carries one JSON value per line. An empty line is a heartbeat. */
export const LIFELINE_FD = 3;

export interface LifelineBoot {
  readonly livenessTimeoutMs: number;
  /** The agent answers every heartbeat, so its silence means that it is frozen. */
  readonly answered?: boolean;
}

/**
 * Shows the agent that this process is alive, and ends the process and its children when the agent is gone.
 * It must run in a thread that no task can keep busy.
 */
export function holdLifeline(
  { livenessTimeoutMs, answered }: LifelineBoot,
  onCommand: (command: unknown) => void,
): Socket {
  const socket = new Socket({ fd: LIFELINE_FD });
  const die = (): void => void process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL');
  const beat = (): void => void socket.write('\n');
  const watchdog = answered ? new Watchdog(livenessTimeoutMs, die) : undefined;
  socket.on('error', die).on('end', die);
  setInterval(beat, Watchdog.beatIntervalMs(livenessTimeoutMs));
  beat();
  createInterface({ input: socket }).on('line', (line) => {
    watchdog?.feed();
    if (line) onCommand(JSON.parse(line));
  });
  return socket;
}
