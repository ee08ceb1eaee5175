import { checkDuration, checkInteger, checkOptionNames, invalid, ShoalError } from '@shoal/base';
import type { Logger } from '@shoal/driver';
import { resolvePorts } from '@shoal/wire';
import { DEFAULT_PORT } from '../protocol/endpoint.ts';
import { PriorityScheduler } from '../scheduling/priority-scheduler.ts';
import type { Scheduler } from '../scheduling/scheduler.ts';
import type { EtcdAccess } from '../store/etcd/access.ts';
import type { Credentials } from './principals.ts';

/** For `startMaster`. */
export interface MasterOptions {
  /** The folder for its state, bundles and logs. */
  readonly state: string;
  /** `HOST:PORT`, or `:PORT` for every interface, IPv4 and IPv6. Port 0 picks a free one. Default 127.0.0.1:7470. */
  readonly listen?: string;
  /** What port 0 picks from, such as '50000-50999'. Default: SHOAL_PORTS, or all. */
  readonly ports?: string;
  /** The administrator's token. Default: one that is made once and kept in the file `token` of the state folder. */
  readonly token?: string;
  readonly credentials?: Credentials;
  /** Keeps the state in etcd, and leads only while no other master with the same prefix does. */
  readonly etcd?: EtcdAccess & { readonly urls: readonly string[]; readonly prefix?: string };
  /** Serves the REST API and Prometheus. Beyond loopback it needs a certificate and its key, as PEM text. */
  readonly http?: { readonly listen: string; readonly cert?: string; readonly key?: string };
  /** Makes the scheduler, each time that this master begins to lead. */
  readonly scheduler?: () => Scheduler;
  /** Whether to keep a history of metrics. Default true. */
  readonly metrics?: boolean;
  /** How long a worker may be silent, or take to find a new master. At least 2,000. Default 10,000. */
  readonly workerTimeoutMs?: number;
  /** How long an offer stays open. Default 30,000. */
  readonly offerLifetimeMs?: number;
  /** How long a request that no worker could meet waits for one to join. Default 600,000. */
  readonly unplaceableMs?: number;
  /** How long an ended job is kept, with its result and logs. Default 7 days. */
  readonly keepJobsMs?: number;
  /** How many ended jobs are kept. Default 1,000. */
  readonly keepJobs?: number;
  /** Default: none. */
  readonly logger?: Logger;
}

type Optional = 'ports' | 'token' | 'etcd' | 'http';
export type MasterSettings = Required<Omit<MasterOptions, Optional>> & Pick<MasterOptions, Optional>;

export const HIDDEN = '***';

/** Has every option, so it lists the valid names too. */
const DEFAULTS = {
  state: undefined,
  listen: `127.0.0.1:${DEFAULT_PORT}`,
  ports: undefined,
  token: undefined,
  credentials: {},
  etcd: undefined,
  http: undefined,
  scheduler: () => new PriorityScheduler(),
  metrics: true,
  workerTimeoutMs: 10_000,
  offerLifetimeMs: 30_000,
  unplaceableMs: 600_000,
  keepJobsMs: 7 * 86_400_000,
  keepJobs: 1000,
  logger: { info(): void {}, warn(): void {} },
} satisfies Record<keyof MasterOptions, unknown>;

export function resolveMasterOptions(options: MasterOptions): MasterSettings {
  checkOptionNames(options, Object.keys(DEFAULTS));
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const settings: MasterSettings = { ...DEFAULTS, ...given, state: options.state, ports: resolvePorts(options.ports) };
  const { state, etcd, token, workerTimeoutMs, offerLifetimeMs, unplaceableMs, keepJobs, keepJobsMs } = settings;
  if (typeof state !== 'string' || state === '') throw invalid('state', 'the path of a folder', state);
  for (const [name, ms] of Object.entries({ workerTimeoutMs, offerLifetimeMs, unplaceableMs })) checkDuration(name, ms);
  for (const [name, value] of Object.entries({ offerLifetimeMs, keepJobs, keepJobsMs })) {
    if (!(value > 0)) throw invalid(name, 'a positive number', value);
  }
  // Workers show a sign of life once a second.
  checkInteger('workerTimeoutMs', workerTimeoutMs, 2000);
  if (etcd && token === undefined) {
    throw new ShoalError('INVALID_ARGUMENT', 'masters that share etcd must share a token too: set SHOAL_TOKEN');
  }
  return settings;
}

/** Lists what may be shown, so that a new secret is hidden unless someone decides otherwise. */
export function describeSettings(settings: MasterSettings): Record<string, unknown> {
  const { state, listen, metrics, workerTimeoutMs, offerLifetimeMs, unplaceableMs, keepJobs, keepJobsMs } = settings;
  const { credentials, etcd, http } = settings;
  return {
    ...{ state, listen, metrics, workerTimeoutMs, offerLifetimeMs, unplaceableMs, keepJobs, keepJobsMs },
    token: HIDDEN,
    credentials: Object.fromEntries(Object.keys(credentials).map((name) => [name, HIDDEN])),
    etcd: etcd ? { urls: etcd.urls.map((url) => url.replace(/[^/]*@/, `${HIDDEN}@`)), prefix: etcd.prefix } : null,
    http: http ? { listen: http.listen, tls: http.cert !== undefined } : null,
  };
}
