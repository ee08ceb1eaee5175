import { messageOf, ShoalError } from '@shoal/base';
import { awaitGreeting, describeAddress, dial, type Link, redial, type TcpAddress } from '@shoal/wire';
import type { Endpoint } from './endpoint.ts';
import type { MasterGreeting } from './messages.ts';

/** A paused master takes a connection and then says nothing. */
const ATTEMPT_MS = 10_000;
/** A master that dies in mid-handshake can look like one that refuses the token, but not several times running. */
const MAX_REFUSALS = 3;

export interface Leader extends Pick<MasterGreeting, 'since'> {
  readonly link: Link;
  readonly address: TcpAddress;
}

/** Dials every master until one says that it leads. Each is dialled by itself, so one that hangs holds up no other. */
export async function findLeader(endpoint: Endpoint, timeoutMs: number, cancel?: AbortSignal): Promise<Leader> {
  const found = new AbortController();
  const signal = AbortSignal.any(cancel ? [cancel, found.signal] : [found.signal]);
  const deadline = performance.now() + timeoutMs;
  const attemptMs = Math.min(ATTEMPT_MS, Math.max(timeoutMs, 1000));

  const keepDialling = async (address: TcpAddress): Promise<Leader> => {
    let refusals = 0;
    const isFinal = ({ code }: ShoalError): boolean => {
      refusals = code === 'UNAUTHORIZED' ? refusals + 1 : 0;
      return refusals === MAX_REFUSALS || code === 'VERSION_MISMATCH';
    };
    const connect = (): Promise<Leader> => dialLeader(endpoint, address, attemptMs, signal);
    const leader = await connect().catch((error) => {
      const giveUpAfterMs = deadline - performance.now();
      return giveUpAfterMs > 0 ? redial({ connect, giveUpAfterMs, isFinal, signal }) : Promise.reject(error);
    });
    if (signal.aborted) leader.link.destroy();
    signal.throwIfAborted();
    found.abort();
    return leader;
  };

  return Promise.any(endpoint.addresses.map(keepDialling)).catch(({ errors }: AggregateError) => {
    throw (
      errors.find(({ code }) => code === 'VERSION_MISMATCH') ??
      errors.find(({ code }) => code === 'UNAUTHORIZED') ??
      new ShoalError('UNREACHABLE', `found no master within ${timeoutMs / 1000} s: ${errors.map(messageOf).join('; ')}`)
    );
  });
}

/** One attempt, which a standby fails. */
async function dialLeader(
  { principal, secret }: Endpoint,
  address: TcpAddress,
  timeoutMs: number,
  cancel: AbortSignal,
): Promise<Leader> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error('it does not answer')), timeoutMs);
  const signal = AbortSignal.any([cancel, timeout.signal]);
  try {
    const link = await dial(address, secret, { identity: principal, signal });
    const hangUp = (): void => link.destroy();
    signal.addEventListener('abort', hangUp);
    return await new Promise<Leader>((resolve, reject) => {
      const onGreeting = ({ id, since }: MasterGreeting): void => {
        if (id === 'leader') {
          // Until it is called, a master sends only heartbeats.
          link.receive({ message() {}, close() {} });
          resolve({ link, address, since });
        } else link.destroy(new ShoalError('UNREACHABLE', 'it is a standby'));
      };
      awaitGreeting(link, onGreeting, ({ message }) =>
        reject(new ShoalError('UNREACHABLE', `${describeAddress(address)}: ${message}`)),
      );
    }).finally(() => signal.removeEventListener('abort', hangUp));
  } finally {
    clearTimeout(timer);
  }
}
