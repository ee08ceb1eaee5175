/** etcd's JSON gateway. Bytes travel as base64 and 64-bit numbers as text, and a zero or false field is left out. */
import { setTimeout as delay } from 'node:timers/promises';
import { deferred, messageOf, ShoalError } from '@shoal/base';
import { checkAccess, type EtcdAccess } from './access.ts';
import { MemberClient } from './member-client.ts';

export interface KeyValue {
  readonly value?: string;
  readonly create_revision: string;
  readonly mod_revision: string;
  readonly lease?: string;
}

export interface RangeReply {
  readonly kvs?: KeyValue[];
}

export interface TxnReply {
  readonly header: { readonly revision: string };
  readonly succeeded?: boolean;
  readonly responses: { readonly response_range?: RangeReply }[];
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** How long to go on trying members. */
  readonly giveUpAfterMs?: number;
  /** How long to wait for each member at first. */
  readonly firstTimeoutMs?: number;
}

const RETRY_MS = 50;
const FIRST_TIMEOUT_MS = 1000;

export function toBase64(data: string | Buffer): string {
  return (typeof data === 'string' ? Buffer.from(data) : data).toString('base64');
}

export function bytesOf({ value = '' }: KeyValue): Buffer {
  return Buffer.from(value, 'base64');
}

export class Gateway {
  readonly members: readonly string[];
  readonly #clients: ReadonlyMap<string, MemberClient>;
  #preferred = 0;
  /** The first member that answered, and its cluster. */
  #first: { readonly member: string; readonly clusterId: string } | undefined;

  constructor(urls: readonly string[], access: EtcdAccess = {}) {
    checkAccess(urls, access);
    this.members = urls.map((url) => url.replace(/\/+$/, ''));
    this.#clients = new Map(this.members.map((url) => [url, new MemberClient(url, access)]));
  }

  /** One attempt on one member. A `ShoalError` is a refusal that another attempt would meet too. */
  async ask<Reply>(
    member: string,
    path: string,
    request: object,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Reply> {
    signal?.throwIfAborted();
    // AbortSignal.any would leak on a signal that lives as long as the master.
    const attempt = new AbortController();
    // An attempt ends when it is stopped, even if it is waiting for a login that others share.
    const stopped = deferred<never>();
    const stop = (): void => {
      stopped.reject(new Error(`no answer in ${timeoutMs} ms`));
      attempt.abort();
    };
    const timer = setTimeout(stop, timeoutMs);
    signal?.addEventListener('abort', stop);
    try {
      const answer = (this.#clients.get(member) as MemberClient).post(path, request, attempt.signal);
      return this.#fromSameCluster(member, (await Promise.race([stopped.promise, answer])) as object) as Reply;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }

  /** Tries the members in turn. An attempt that timed out may still be applied, so `request` must be safe to repeat. */
  async call<Reply>(path: string, request: object, options: CallOptions = {}): Promise<Reply> {
    const { signal, giveUpAfterMs = 30_000, firstTimeoutMs = FIRST_TIMEOUT_MS } = options;
    const deadline = performance.now() + giveUpAfterMs;
    for (let attempt = 0; ; attempt++) {
      const index = this.#preferred;
      const member = this.members[index];
      // Longer on each round of the members, in case they are only slow.
      const timeoutMs = firstTimeoutMs * Math.min(8, 1 + Math.floor(attempt / this.members.length));
      try {
        return await this.ask<Reply>(member, path, request, timeoutMs, signal);
      } catch (cause) {
        signal?.throwIfAborted();
        if (cause instanceof ShoalError) throw cause;
        this.#preferred = (index + 1) % this.members.length;
        if (attempt + 1 >= this.members.length && performance.now() >= deadline) {
          const reason = messageOf(cause);
          throw new ShoalError('UNREACHABLE', `cannot reach etcd at ${this.members.join(', ')}: ${reason}`, { cause });
        }
      }
      await delay(RETRY_MS);
    }
  }

  /** Masters that reached different clusters would each be the leader. Members that are down are checked when they answer. */
  async requireOneCluster(signal?: AbortSignal): Promise<void> {
    const ask = (member: string): Promise<unknown> =>
      this.ask(member, 'maintenance/status', {}, FIRST_TIMEOUT_MS, signal).catch((error) => {
        if (error?.code === 'INVALID_ARGUMENT') throw error;
      });
    await Promise.all(this.members.map(ask));
  }

  #fromSameCluster(member: string, reply: { header?: { cluster_id?: string } }): unknown {
    const clusterId = reply.header?.cluster_id;
    if (clusterId === undefined) return reply;
    this.#first ??= { member, clusterId };
    if (clusterId === this.#first.clusterId) return reply;
    throw new ShoalError(
      'INVALID_ARGUMENT',
      `${this.#first.member} and ${member} are members of different etcd clusters`,
    );
  }

  async get(key: string, options?: CallOptions): Promise<KeyValue | undefined> {
    return (await this.call<RangeReply>('kv/range', { key: toBase64(key) }, options)).kvs?.[0];
  }
}
