/**
 * Leader election among masters. Each serves only once `leadWithEtcd` resolves. When `lost` aborts, it must stop serving
 * and forget its state, and may then stand again. Below the prefix are the keys `leader` and `head`, and the range `log/`.
 */
import { setTimeout as delay } from 'node:timers/promises';
import { checkName, messageOf, ShoalError } from '@shoal/base';
import type { StateStore } from '@shoal/base/store';
import type { EtcdAccess } from './access.ts';
import { openEtcdStore } from './etcd-store.ts';
import { FencedLog } from './fenced-log.ts';
import { bytesOf, type CallOptions, Gateway, type TxnReply, toBase64 } from './gateway.ts';
import { Lease } from './lease.ts';

export interface LeadOptions {
  /** Masters with the same prefix are one cluster. */
  readonly prefix: string;
  /** What standbys say of this master while it leads. */
  readonly address: string;
  readonly access?: EtcdAccess;
  /** Ends the wait, which rejects with its reason. It has no effect on a master that already leads. */
  readonly signal?: AbortSignal;
  /** Told what the standby is waiting for, each time that changes. */
  readonly onStandby?: (reason: string) => void;
}

export interface Leadership {
  /** Once `lost` has aborted, its reads and writes fail with `STORE_FAILED`. */
  readonly store: StateStore;
  /** Aborts when the lease is or may be lost, when a write fails, and on resigning. Its reason says which. */
  readonly lost: AbortSignal;
  /** Finishes the writes already made, and lets a standby take over at once. The same as closing the store. */
  resign(): Promise<void>;
}

const POLL_MS = 100;
const TIMEOUT_MS = 5000;

/** Waits until this master leads. Fails with `UNREACHABLE` if etcd has never answered, but waits out a later outage. */
export async function leadWithEtcd(urls: readonly string[], options: LeadOptions): Promise<Leadership> {
  const { address, signal, onStandby } = options;
  checkName('the address', address);
  const gateway = new Gateway(urls, options.access);
  const folder = folderOf(options.prefix);
  const calls = { signal, giveUpAfterMs: TIMEOUT_MS };
  await gateway.requireOneCluster(signal);
  let hasAnswered = false;
  let lastReason: string | undefined;
  for (; ; await delay(POLL_MS)) {
    let reason: string | undefined;
    try {
      const leader = await gateway.get(`${folder}leader`, calls);
      hasAnswered = true;
      const leadership = leader ? undefined : await campaign(gateway, folder, address, calls);
      if (leadership) return leadership;
      reason = leader && `the master at ${bytesOf(leader)} leads`;
    } catch (error) {
      if (!hasAnswered || !isOutage(error)) throw error;
      reason = messageOf(error);
    }
    if (reason && reason !== lastReason) onStandby?.(reason);
    lastReason = reason ?? lastReason;
  }
}

/** Undefined if another master was quicker, or if the lease was lost before the state was loaded. */
async function campaign(
  gateway: Gateway,
  folder: string,
  address: string,
  calls: CallOptions,
): Promise<Leadership | undefined> {
  const lease = await Lease.grant(gateway, calls);
  const { lost } = lease;
  const giveUp = (): Promise<void> => lease.end(calls.signal?.reason);
  calls.signal?.addEventListener('abort', giveUp);
  try {
    calls.signal?.throwIfAborted();
    const key = toBase64(`${folder}leader`);
    const read = { request_range: { key } };
    const claim = {
      compare: [{ key, target: 'CREATE', result: 'EQUAL', create_revision: '0' }],
      success: [{ request_put: { key, value: toBase64(address), lease: lease.id } }, read],
      failure: [read],
    };
    const { responses } = await gateway.call<TxnReply>('kv/txn', claim, { signal: lost });
    // The lease tells who won, even if the answer to the winning attempt was lost.
    const leader = responses.at(-1)?.response_range?.kvs?.[0];
    if (leader?.lease !== lease.id) return await giveUp().then(() => undefined);
    const log = new FencedLog(gateway, folder, { key: `${folder}leader`, revision: leader.create_revision }, lost);
    const store = await openEtcdStore(log, lease);
    lost.throwIfAborted();
    return { store, lost, resign: () => store.close() };
  } catch (cause) {
    const wasLost = lost.aborted;
    await giveUp();
    calls.signal?.throwIfAborted();
    if (wasLost) return undefined;
    if (isOutage(cause)) throw cause;
    throw new ShoalError('STORE_FAILED', `cannot load the state under ${folder} in etcd: ${messageOf(cause)}`, {
      cause,
    });
  } finally {
    calls.signal?.removeEventListener('abort', giveUp);
  }
}

function isOutage(error: unknown): boolean {
  return error instanceof ShoalError && error.code === 'UNREACHABLE';
}

function folderOf(prefix: string): string {
  checkName('the etcd prefix', prefix);
  return prefix.replace(/\/*$/, '/');
}
