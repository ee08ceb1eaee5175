import { type Deferred, deferred, ShoalError } from '@shoal/base';
import { describeAddress, isLoopback, type Link, reviveError, type TcpAddress } from '@shoal/wire';
import { BatchedSession } from './batched-session.ts';
import type { Endpoint } from './endpoint.ts';
import { findLeader } from './find-leader.ts';
import {
  type Answer,
  type Call,
  FAILOVER_SILENCE_MS,
  type FromMaster,
  type Method,
  type Params,
  type Reply,
  SILENCE_MS,
} from './messages.ts';

export const DEFAULT_PATIENCE_MS = 60_000;
const NOTICE_MS = 1000;
const LARGE_CALLS: ReadonlySet<Method> = new Set(['putBundle', 'report', 'submit', 'register', 'subscribe']);
/** So many links in a row to one leader, each lasting less than a second, mean that it rejects what this side says. */
const MAX_BRIEF_LINKS = 20;

export interface MasterAddresses {
  readonly master: TcpAddress;
  /** The address at which the master's other peers can reach this host, or '' if it is the master's own. */
  readonly ownHost: string;
}

export interface MasterLinkOptions<Event> {
  /** How long to look for a master at first, and after losing one. */
  readonly connectTimeoutMs: number;
  readonly reconnectTimeoutMs: number;
  /** On each new link. What it sends goes ahead of the calls that are repeated. */
  connected?(addresses: MasterAddresses): void;
  /** There is no master just now. Called once for each search that does not find one at once. */
  searching?(why: string): void;
  event?(event: Event): void;
  /** No master was found in time. The link is closed. */
  failed?(error: ShoalError): void;
}

/** A link to whichever master leads. Calls that have had no answer are repeated when it changes. */
export class MasterLink<Event = never> {
  private session: BatchedSession<FromMaster, Call> | undefined;
  private readonly pending = new Map<number, { readonly call: Call; readonly done: Deferred<unknown> }>();
  private readonly closer = new AbortController();
  private searching = false;
  private lastNumber = 0;
  private introduction = 0;
  private adoptedAt = 0;
  private briefLinks = 0;
  private leaderSince: number | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly options: MasterLinkOptions<Event>,
  ) {
    this.search(options.connectTimeoutMs);
  }

  get closed(): boolean {
    return this.closer.signal.aborted;
  }

  async call<M extends Method>(method: M, params: Params<M>): Promise<Answer<M>> {
    this.closer.signal.throwIfAborted();
    const call: Call = [++this.lastNumber, method, params];
    const done = deferred<unknown>();
    this.send(call);
    this.pending.set(call[0], { call, done });
    return done.promise as Promise<Answer<M>>;
  }

  /** For `connected`: a call that belongs to this link, and is neither repeated nor answered on another. */
  introduce<M extends Method>(method: M, params: Params<M>): Promise<Answer<M>> {
    const answer = this.call(method, params);
    this.introduction = this.lastNumber;
    return answer;
  }

  /** Wants no answer, and is lost if the link is down. */
  tell<M extends Method>(method: M, params: Params<M>): void {
    this.send([0, method, params]);
  }

  close(reason = new ShoalError('DRIVER_CLOSED', 'the link to the master was closed')): void {
    this.closer.abort(reason);
    this.session?.close();
    this.session = undefined;
    for (const { done } of this.pending.values()) done.reject(reason);
    this.pending.clear();
  }

  private send(call: Call): void {
    this.session?.send(call, LARGE_CALLS.has(call[1]));
  }

  /** A silent link is kept until there is a better one, because a master takes a closed link for a death. */
  private search(patienceMs: number): void {
    if (this.searching || this.closed) return;
    this.searching = true;
    const where = this.endpoint.addresses.map(describeAddress).join(', ');
    const notice = setTimeout(() => this.options.searching?.(`no master answers at ${where}`), NOTICE_MS);
    findLeader(this.endpoint, patienceMs, this.closer.signal, (...found) => this.adopt(...found))
      .catch((error: ShoalError) => this.fail(error))
      .finally(() => clearTimeout(notice));
  }

  private adopt(link: Link, master: TcpAddress, since: number | undefined): void {
    const { options } = this;
    if (since !== this.leaderSince) this.briefLinks = 0;
    this.leaderSince = since;
    const session = new BatchedSession<FromMaster, Call>(link, {
      message: (message) => (message.type === 'reply' ? this.settle(message) : options.event?.(message as Event)),
      closed: () => this.lose(),
    });
    this.searching = false;
    this.adoptedAt = performance.now();
    this.session?.close();
    this.session = session;
    this.pending.delete(this.introduction);
    const unanswered = [...this.pending.values()];
    const silenceMs = this.endpoint.addresses.length > 1 ? FAILOVER_SILENCE_MS : SILENCE_MS;
    session.start(silenceMs, () => this.search(options.reconnectTimeoutMs));
    const { localHost = '' } = link;
    options.connected?.({ master, ownHost: isLoopback(localHost) ? '' : localHost });
    for (const { call } of unanswered) this.send(call);
  }

  private lose(): void {
    this.session = undefined;
    this.briefLinks = performance.now() - this.adoptedAt < 1000 ? this.briefLinks + 1 : 0;
    if (this.briefLinks < MAX_BRIEF_LINKS) this.search(this.options.reconnectTimeoutMs);
    else this.fail(new ShoalError('UNREACHABLE', 'the master keeps closing the link: its log says why'));
  }

  private fail(error: ShoalError): void {
    if (this.closed) return;
    this.close(error);
    this.options.failed?.(error);
  }

  private settle({ number, answer, error }: Reply): void {
    const entry = this.pending.get(number);
    this.pending.delete(number);
    if (error) entry?.done.reject(reviveError(error));
    else entry?.done.resolve(answer);
  }
}
