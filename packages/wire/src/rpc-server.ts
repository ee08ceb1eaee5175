import { type ErrorRecord, recordError } from './error-record.ts';
import type { Link } from './link.ts';
import { type Call, type Reply, RpcConnection, type RpcConnectionOptions } from './rpc-connection.ts';

export interface RpcServerOptions extends RpcConnectionOptions {
  /** A rejection goes back to the caller. A throw costs the caller its link. */
  answer(method: string, params: unknown): Promise<unknown>;
  /** A caller with more unanswered calls loses its link. Default: no limit. */
  readonly maxOpenCalls?: number;
  /** What the caller learns of a rejection. Default: all of it. */
  describeError?(error: unknown): ErrorRecord;
}

/** Its `send` takes events for the caller. */
export type RpcServer<Event> = RpcConnection<Call, Event | Reply>;

/** Answers the calls on one link, from `start` on. */
export function serveCalls<Event>(link: Link, options: RpcServerOptions): RpcServer<Event> {
  const { answer, describeError = recordError, maxOpenCalls = Number.POSITIVE_INFINITY } = options;
  let openCalls = 0;
  const onCall = ([number, method, params]: Call): void => {
    if (!Number.isSafeInteger(number)) throw new Error('it is not a call');
    if (++openCalls > maxOpenCalls) throw new Error(`more than ${maxOpenCalls} calls are unanswered`);
    const reply = (outcome: Pick<Reply, 'answer' | 'error'>): void => {
      openCalls--;
      if (number > 0) connection.send({ type: 'reply', number, ...outcome }, method);
    };
    answer(method, params).then(
      (answer) => reply({ answer }),
      (error) => reply({ error: describeError(error) }),
    );
  };
  const connection = new RpcConnection<Call, Event | Reply>(link, onCall, options);
  return connection;
}
