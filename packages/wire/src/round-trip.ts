import { once } from 'node:events';
import { connect } from 'node:net';
import type { TcpAddress } from './address.ts';

const TRIES = 6;
const TIMEOUT_MS = 1000;

/**
 * The shortest of a few TCP connects, or the first under `nearMs`. The kernel answers them, however busy the listener is,
 * and a refusal takes as long. Undefined if nothing answers.
 */
export async function measureRoundTrip({ host, port }: TcpAddress, nearMs: number): Promise<number | undefined> {
  let shortest: number | undefined;
  for (let tries = 0; tries < TRIES && !((shortest as number) < nearMs); tries++) {
    const socket = connect({ host, port });
    const start = performance.now();
    const answered = await once(socket, 'connect', { signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
      () => true,
      ({ code }: NodeJS.ErrnoException) => code === 'ECONNREFUSED',
    );
    const ms = performance.now() - start;
    socket.on('error', () => {}).destroy();
    if (!answered) break;
    shortest = Math.min(ms, shortest ?? ms);
  }
  return shortest;
}
