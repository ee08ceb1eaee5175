import { messageOf, ShoalError } from '@shoal/base';
import { awaitGreeting, describeAddress, dial, type Link, redial, type TcpAddress } from '@shoal/wire';
import type { Endpoint } from './endpoint.ts';
import type { MasterGreeting } from './messages.ts';

/** A paused master takes a connection and then says nothing. */
const ATTEMPT_MS = 10_000;
/** A master that dies in mid-handshake can look like one that refuses the token, but not several times running. */
const REFUSALS = 3;

/**
 * Dials every master until one says that it leads, and hands that link to `adopt`. Each is dialled by itself, so one
 * that hangs holds up no other.
 */
export async function findLeader(
  { addresses, principal, secret }: Endpoint,
  patienceMs: number,
  cancel: AbortSignal,
  adopt: (link: Link, address: TcpAddress, since: number | undefined) => void,
): Promise<void> {
  const search = new AbortController();
  const stop = (): void => search.abort();
  cancel.addEventListener('abort', stop);

  const attempt = async (address: TcpAddress): Promise<Link> => {
    search.signal.throwIfAborted();
    const where = describeAddress(address);
    const limit = new AbortController();
    const giveUp = (): void => limit.abort(new Error('it does not answer'));
    const timer = setTimeout(giveUp, Math.min(ATTEMPT_MS, Math.max(patienceMs, 1000)));
    search.signal.addEventListener('abort', giveUp);
    try {
      const link = await dial(address, secret, { identity: principal, signal: limit.signal });
      return await new Promise((resolve, reject) => {
        const hangUp = (): void => link.destroy();
        const greeted = ({ id, since }: MasterGreeting): void => {
          if (id !== 'leader' || search.signal.aborted) {
            link.destroy(new ShoalError('UNREACHABLE', 'it is a standby'));
            return;
          }
          limit.signal.removeEventListener('abort', hangUp);
          stop();
          adopt(link, address, since);
          resolve(link);
        };
        limit.signal.addEventListener('abort', hangUp);
        awaitGreeting(link, greeted, ({ message }) => reject(new ShoalError('UNREACHABLE', `${where}: ${message}`)));
      });
    } finally {
      clearTimeout(timer);
      search.signal.removeEventListener('abort', giveUp);
    }
  };

  const pursue = (address: TcpAddress): Promise<Link> => {
    let refusals = 0;
    const isFinal = ({ code }: ShoalError): boolean => {
      refusals = code === 'UNAUTHORIZED' ? refusals + 1 : 0;
      return search.signal.aborted || refusals === REFUSALS || code === 'VERSION_MISMATCH';
    };
    const connect = (): Promise<Link> => attempt(address);
    const deadline = performance.now() + patienceMs;
    return connect().catch((error) => {
      const giveUpAfterMs = deadline - performance.now();
      return giveUpAfterMs > 0 ? redial({ connect, giveUpAfterMs, isFinal }) : Promise.reject(error);
    });
  };

  try {
    await Promise.any(addresses.map(pursue));
  } catch (failure) {
    const { errors } = failure as AggregateError;
    throw (
      errors.find(({ code }) => code === 'VERSION_MISMATCH') ??
      errors.find(({ code }) => code === 'UNAUTHORIZED') ??
      new ShoalError(
        'UNREACHABLE',
        `found no master within ${patienceMs / 1000} s: ${errors.map(messageOf).join('; ')}`,
      )
    );
  } finally {
    cancel.removeEventListener('abort', stop);
  }
}
