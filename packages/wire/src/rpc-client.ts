import { type Deferred, deferred, ShoalError } from '@shoal/base';
import { reviveError } from './error-record.ts';
import type { Link } from './link.ts';
import { ReconnectingLink, type ReconnectingLinkOptions } from './reconnecting-link.ts';
import { type Call, type Reply, RpcConnection, type RpcConnectionOptions } from './rpc-connection.ts';

/** Each method's parameters and answer. */
type Methods<Calls> = Record<keyof Calls, [params: unknown, answer: unknown]>;

type PendingCall = { readonly call: Call; readonly done: Deferred<unknown> };

export interface RpcClientOptions<Event>
  extends Omit<ReconnectingLinkOptions, 'adopt' | 'giveUp'>,
    Pick<RpcConnectionOptions, 'batching'> {
  /** On each new link. What it sends goes ahead of the calls that are repeated. */
  connected?(link: Link): void;
  event?(event: Event): void;
  /** No server was found in time, or it has dismissed this client. The client is closed. */
  failed?(error: ShoalError): void;
}

/**
 * Calls a server that may restart or move, and dials at once. Calls that have had no reply are repeated on each new
 * link, in order, so every method must be idempotent.
 */
export class RpcClient<Calls extends Methods<Calls>, Event = never> {
  private readonly link: ReconnectingLink;
  private connection: RpcConnection<Reply | Event, Call> | undefined;
  private readonly pending = new Map<number, PendingCall>();
  private lastNumber = 0;
  private introductionNumber = 0;
  private closeReason: ShoalError | undefined;

  constructor(private readonly options: RpcClientOptions<Event>) {
    this.link = new ReconnectingLink({
      ...options,
      adopt: (link) => this.adopt(link),
      giveUp: (error) => this.fail(error as ShoalError),
    });
    this.link.reconnect();
  }

  get closed(): boolean {
    return this.closeReason !== undefined;
  }

  async call<M extends keyof Calls & string>(method: M, params: Calls[M][0]): Promise<Calls[M][1]> {
    if (this.closeReason) throw this.closeReason;
    const pending: PendingCall = { call: [++this.lastNumber, method, params], done: deferred<unknown>() };
    this.pending.set(this.lastNumber, pending);
    this.send(pending);
    return pending.done.promise;
  }

  /** For `connected`: a call that belongs to this link, and is neither repeated nor answered on another. */
  introduce<M extends keyof Calls & string>(method: M, params: Calls[M][0]): Promise<Calls[M][1]> {
    const answer = this.call(method, params);
    this.introductionNumber = this.lastNumber;
    return answer;
  }

  /** Wants no reply, and is lost if the link is down. */
  tell<M extends keyof Calls & string>(method: M, params: Calls[M][0]): void {
    this.connection?.send([0, method, params], method);
  }

  close(reason = new ShoalError('DRIVER_CLOSED', 'the link was closed')): void {
    this.closeReason ??= reason;
    this.link.release();
    this.connection?.close();
    this.connection = undefined;
    for (const { done } of this.pending.values()) done.reject(reason);
    this.pending.clear();
  }

  private adopt(link: Link): void {
    const { batching, silenceMs, connected } = this.options;
    const closed = (reason: ShoalError, dismissed: boolean): void => {
      this.connection = undefined;
      if (dismissed) this.fail(reason);
      else this.link.reconnect();
    };
    const connection = new RpcConnection<Reply | Event, Call>(link, (it) => this.receive(it), { batching, closed });
    this.connection?.close();
    this.connection = connection;
    this.pending.delete(this.introductionNumber);
    const unanswered = [...this.pending.values()];
    connected?.(link);
    for (const pending of unanswered) this.send(pending);
    connection.start(silenceMs);
  }

  /** A call that cannot be sent, such as one that is too large, fails by itself. */
  private send({ call, done }: PendingCall): void {
    try {
      this.connection?.send(call, call[1]);
    } catch (error) {
      this.pending.delete(call[0]);
      done.reject(error);
    }
  }

  private receive(message: Reply | Event): void {
    const { type, number, answer, error } = message as Reply;
    if (type !== 'reply') {
      this.options.event?.(message as Event);
      return;
    }
    const done = this.pending.get(number)?.done;
    this.pending.delete(number);
    if (error) done?.reject(reviveError(error));
    else done?.resolve(answer);
  }

  private fail(error: ShoalError): void {
    if (this.closed) return;
    this.close(error);
    this.options.failed?.(error);
  }
}
