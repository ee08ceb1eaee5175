import { Socket } from 'node:net';
import { Watchdog } from '@shoal/wire/watchdog';

/** A socket to the launcher, which carries one JSON value per line. An empty line is a heartbeat. */
export const LIFELINE_FD = 3;

/**
 * Shows the launcher that this process is alive, and ends the process and its children when the launcher is gone.
 * It must run in a thread that no task can keep busy.
 */
export function holdLifeline(livenessTimeoutMs: number): Socket {
  const socket = new Socket({ fd: LIFELINE_FD });
  const die = (): void => void process.kill(process.platform === 'win32' ? process.pid : 0, 'SIGKILL');
  const beat = (): void => void socket.write('\n');
  socket.on('error', die).on('end', die).resume();
  setInterval(beat, Watchdog.beatIntervalMs(livenessTimeoutMs));
  beat();
  return socket;
}
