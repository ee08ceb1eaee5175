import { setMaxListeners } from 'node:events';
import { type Link, recordError, serveCalls } from '@shoal/wire';
import { LIMITS } from '../limits.ts';
import type { ToSubscriber, ToWorker } from '../protocol/messages.ts';
import type { Method } from '../protocol/schemas.ts';
import { isMethod } from '../protocol/schemas.ts';
import { answerCall, type Caller } from './calls.ts';
import type { Principal } from './principals.ts';
import type { Term } from './term.ts';

const LARGE_ANSWERS: ReadonlySet<Method> = new Set(['getBundle', 'logs', 'wait']);

/** Answers the calls of a client, a worker or an attached driver, until the link closes or the term ends. */
export function serveLink(term: Term, link: Link, principal: Principal): void {
  const { logger, workerTimeoutMs } = term.context.settings;
  const closer = new AbortController();
  setMaxListeners(0, closer.signal);

  const close = (): void => {
    closer.abort();
    term.signal.removeEventListener('abort', close);
    server.close();
  };
  const lose = (silent: boolean): void => {
    close();
    if (caller.workerId !== undefined) term.workers.disconnected(caller.workerId, connection, silent);
    caller.job?.disconnected(connection);
  };
  const server = serveCalls<ToWorker | ToSubscriber>(link, {
    batching: { except: LARGE_ANSWERS },
    maxOpenCalls: LIMITS.openCalls,
    answer(method, params): Promise<unknown> {
      if (!isMethod(method)) throw new Error('it is not a call');
      return answerCall(caller, method, params);
    },
    describeError: (error) => ({ ...recordError(error), stack: undefined, cause: undefined }),
    closed({ code, message }): void {
      if (code === 'BAD_FRAME') logger.warn(`dropped a link of ${principal.name}'s: ${message}`);
      lose(false);
    },
  });
  const connection = { send: (event: ToWorker | ToSubscriber): void => server.send(event), close };
  const caller: Caller = { term, principal, signal: closer.signal, connection };
  term.signal.addEventListener('abort', close);
  // A client or a driver may be computing, so only a worker's silence means anything.
  server.start(workerTimeoutMs, () => caller.workerId !== undefined && lose(true));
}
