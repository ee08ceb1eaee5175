import { setMaxListeners } from 'node:events';
import { ShoalError } from '@shoal/base';
import type { CallOptions, Gateway } from './gateway.ts';

/**
 * Longer than an election among etcd's own members, which takes 1 to 2 s. etcd looks for expired leases every 0.5 s,
 * so a standby takes over within about 4 s.
 */
const TTL_SECONDS = 3;
const RENEW_MS = 200;
/** For a timer that fires late, and clocks that run at different rates. */
const MARGIN_MS = 100;

/** A lease that renews itself until it is lost or given up. */
export class Lease {
  private readonly controller = new AbortController();
  readonly lost: AbortSignal = this.controller.signal;
  private readonly renewals: NodeJS.Timeout;
  private expiry: NodeJS.Timeout | undefined;
  private safeUntil = 0;
  private turn = 0;

  static async grant(gateway: Gateway, options: CallOptions): Promise<Lease> {
    const askedAt = performance.now();
    const { ID, TTL } = await gateway.call<{ ID: string; TTL: string }>('lease/grant', { TTL: TTL_SECONDS }, options);
    return new Lease(gateway, ID, askedAt, Number(TTL));
  }

  private constructor(
    private readonly gateway: Gateway,
    readonly id: string,
    askedAt: number,
    seconds: number,
  ) {
    setMaxListeners(0, this.lost);
    this.renewals = setInterval(() => this.renew(), RENEW_MS);
    this.extend(askedAt, seconds);
  }

  /** Never rejects: if etcd cannot be told, the lease runs out by itself. */
  async end(reason: unknown): Promise<void> {
    if (this.lost.aborted) return;
    clearInterval(this.renewals);
    clearTimeout(this.expiry);
    this.controller.abort(reason);
    await this.gateway.call('lease/revoke', { ID: this.id }, { giveUpAfterMs: 0 }).catch(() => {});
  }

  /** Each renewal goes to the next member and waits for no other, so a member that hangs delays nothing. */
  private async renew(): Promise<void> {
    const { members } = this.gateway;
    const member = members[this.turn++ % members.length];
    const askedAt = performance.now();
    const reply = await this.gateway
      .ask<{ result?: { TTL?: string } }>(member, 'lease/keepalive', { ID: this.id }, TTL_SECONDS * 1000, this.lost)
      .catch(() => undefined);
    // A stream reports a failure in place of `result`, and an unknown lease as a result with no time left.
    if (!reply?.result || this.lost.aborted) return;
    if (Number(reply.result.TTL) > 0) this.extend(askedAt, Number(reply.result.TTL));
    else await this.end(noLongerLeading('its lease in etcd has ended'));
  }

  /** Counted from the request, so that this side gives up before etcd does. */
  private extend(askedAt: number, seconds: number): void {
    this.safeUntil = Math.max(this.safeUntil, askedAt + seconds * 1000 - MARGIN_MS);
    clearTimeout(this.expiry);
    const expire = (): Promise<void> =>
      this.end(noLongerLeading(`it could not renew its lease in etcd for ${seconds} s`));
    this.expiry = setTimeout(expire, Math.max(0, this.safeUntil - performance.now()));
  }
}

export function noLongerLeading(why: string): ShoalError {
  return new ShoalError('STORE_FAILED', `this master no longer leads: ${why}`);
}
