import { setMaxListeners } from 'node:events';
import type { ShoalError } from '@shoal/base';
import { type Link, recordError } from '@shoal/wire';
import { LIMITS } from '../limits.ts';
import { BatchedSession } from '../protocol/batched-session.ts';
import type { Call, FromMaster, Method } from '../protocol/messages.ts';
import { answerCall, type Caller } from './calls.ts';
import type { Principal } from './principals.ts';
import { isMethod } from './schemas.ts';
import type { Term } from './term.ts';

const LARGE_ANSWERS: ReadonlySet<Method> = new Set(['getBundle', 'logs', 'wait']);

/** Answers the calls of a client, a worker or an attached driver, until the link closes or the term ends. */
export function serveLink(term: Term, link: Link, principal: Principal): void {
  const { logger, workerTimeoutMs } = term.context.settings;
  const closer = new AbortController();
  setMaxListeners(0, closer.signal);
  let openCalls = 0;

  const close = (): void => {
    closer.abort();
    term.signal.removeEventListener('abort', close);
    session.close();
  };
  const lose = (silent: boolean): void => {
    close();
    if (caller.workerId !== undefined) term.workers.disconnected(caller.workerId, line, silent);
    caller.job?.disconnected(line);
  };
  const hear = ([number, method, params]: Call): void => {
    if (!Number.isSafeInteger(number) || !isMethod(method)) throw new Error('it is not a call');
    if (++openCalls > LIMITS.openCalls) throw new Error(`more than ${LIMITS.openCalls} calls are unanswered`);
    const reply = (outcome: object): void => {
      openCalls--;
      if (number > 0 && !closer.signal.aborted) {
        session.send({ type: 'reply', number, ...outcome }, LARGE_ANSWERS.has(method));
      }
    };
    answerCall(caller, method, params).then(
      (answer) => reply({ answer }),
      (error) => reply({ error: { ...recordError(error), stack: undefined, cause: undefined } }),
    );
  };

  const session = new BatchedSession<Call, FromMaster>(link, {
    message: hear,
    closed({ code, message }: ShoalError): void {
      if (code === 'BAD_FRAME') logger.warn(`dropped a link of ${principal.name}'s: ${message}`);
      lose(false);
    },
  });
  const line = { send: (message: FromMaster): void => session.send(message), close };
  const caller: Caller = { term, principal, signal: closer.signal, line };
  term.signal.addEventListener('abort', close);
  // A client or a driver may be computing, so only a worker's silence means anything.
  session.start(workerTimeoutMs, () => caller.workerId !== undefined && lose(true));
}
