import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { deferred, messageOf } from '@shoal/base';
import type { StateStore } from '@shoal/base/store';
import { BundleStore } from '@shoal/bundle';
import type { SupervisorGreeting } from '@shoal/driver';
import { awaitGreeting, describeAddress, dismiss, greet, isLoopback, type Link, listen } from '@shoal/wire';
import { LIMITS } from '../limits.ts';
import { parseListenAddress } from '../protocol/endpoint.ts';
import { JOB_IDENTITY, type MasterGreeting } from '../protocol/messages.ts';
import { refuseProtocol1 } from '../protocol/refuse-protocol-1.ts';
import { openFileStore } from '../store/file-store.ts';
import type { MasterContext } from './context.ts';
import { JobLogs } from './job-logs.ts';
import { SubmittedJob } from './jobs/submitted-job.ts';
import { type MasterOptions, type MasterSettings, resolveMasterOptions } from './options.ts';
import { loadOrCreateToken, type Principal, Principals } from './principals.ts';
import { serveLink } from './serve-link.ts';
import { markForEtcd, requireSameKind } from './state-kind.ts';
import { Term } from './term.ts';

/** What `startMaster` returns. It keeps the process alive until `close`. */
export interface Master {
  /** `HOST:PORT`, with the port that it got. */
  readonly address: string;
  readonly port: number;
  /** The administrator's. */
  readonly token: string;
  /** The URL of the REST API, if it was asked for. */
  readonly httpUrl: string | undefined;
  /** False while it is a standby. */
  readonly leading: boolean;
  /** Resolves after `close`, and rejects if the master cannot go on, as when its disk fails. */
  readonly ended: Promise<void>;
  /** Jobs go on running, and wait for a master on the same state. Kill them first if there will be none. */
  close(): Promise<void>;
}

/** Resolves once it listens. With etcd, it may be a standby then. */
export async function startMaster(options: MasterOptions): Promise<Master> {
  const settings = resolveMasterOptions(options);
  const listenAddress = parseListenAddress(settings.listen);
  const folder = resolve(settings.state);
  const undo: (() => unknown)[] = [];
  const undoAll = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    // With etcd this store holds no jobs, and its lock keeps two masters out of one folder.
    const store = await openFileStore(join(folder, 'state'));
    undo.push(() => store.close());
    requireSameKind(store, folder, settings.etcd !== undefined);
    const token = settings.token ?? (await loadOrCreateToken(folder));
    const principals = new Principals(token, settings.credentials);
    const acceptor = new Acceptor(principals);
    const logs = new JobLogs(join(folder, 'logs'), settings.logger);
    const bundleFiles = await BundleStore.open(join(folder, 'bundles'));
    const { http } = settings;
    const rest = http && (await (await import('./rest-api.ts')).serveRest(http, principals, () => acceptor.term));
    undo.push(() => rest?.close());
    const listener = await listen(
      listenAddress,
      (identity) => acceptor.secretOf(identity),
      (link, identity) => acceptor.admit(link, identity),
      {
        ports: settings.ports,
        // What a restartable driver tells its tasks passes through its journal, so it has the limits of any job.
        maxMessageBytes: (identity) => (identity.startsWith(JOB_IDENTITY) ? undefined : LIMITS.messageBytes),
        onMismatch: (link, error, identity) => refuseProtocol1(link, identity, error, acceptor.term !== undefined),
      },
    );
    undo.push(listener.close);

    const address = describeAddress({ ...listener.address, host: listenAddress.host || hostname() });
    const context = { settings, folder, address, exposed: !isLoopback(listenAddress.host), logs, bundleFiles };
    const closer = new AbortController();
    undo.push(() => closer.abort());
    const ready = deferred();
    const serving = settings.etcd
      ? leadWhenElected(settings.etcd, context, acceptor, closer.signal, ready.resolve)
      : lead(context, store, acceptor, closer.signal, ready.resolve);
    const ended = serving.finally(undoAll);
    await Promise.race([ready.promise, ended]);
    if (settings.etcd) await markForEtcd(store);
    return {
      address,
      port: listener.address.port,
      token,
      httpUrl: rest?.url,
      get leading(): boolean {
        return acceptor.term !== undefined;
      },
      ended,
      close(): Promise<void> {
        closer.abort();
        return ended.catch(() => {});
      },
    };
  } catch (error) {
    await undoAll();
    throw error;
  }
}

/** Authenticates links, and hands them to the current term. A standby has none. */
class Acceptor {
  term: Term | undefined;

  constructor(private readonly principals: Principals) {}

  /** A standby knows no job, and so turns drivers away before they can mistake it for their supervisor. */
  secretOf(identity: string): string | undefined {
    return this.principals.find(identity)?.secret ?? this.jobOf(identity)?.record.keeperToken;
  }

  admit(link: Link, identity: string): void {
    const { term } = this;
    if (identity.startsWith(JOB_IDENTITY)) {
      awaitGreeting<SupervisorGreeting>(link, (greeting) => {
        const job = this.jobOf(identity);
        if (job) job.supervisor.accept(link, greeting);
        else if (this.term) dismiss(link, 'the job is over');
        else link.destroy();
      });
      return;
    }
    const greeting: MasterGreeting = { id: term ? 'leader' : 'standby', since: term?.startedAt };
    greet(link, greeting);
    if (term) serveLink(term, link, this.principals.find(identity) as Principal);
    else link.end();
  }

  private jobOf(identity: string): SubmittedJob | undefined {
    const job = identity.startsWith(JOB_IDENTITY) && this.term?.jobs.live.get(identity.slice(JOB_IDENTITY.length));
    return job instanceof SubmittedJob ? job : undefined;
  }
}

/** Serves until `until` aborts, or rejects with what ended the term. */
async function lead(
  context: MasterContext,
  store: StateStore,
  acceptor: Acceptor,
  until: AbortSignal,
  onLeading: () => void,
): Promise<void> {
  if (until.aborted) return;
  const term = new Term(context, store);
  const close = (): void => term.close();
  until.addEventListener('abort', close);
  term.signal.addEventListener('abort', () => {
    acceptor.term = undefined;
  });
  if (!term.signal.aborted) {
    acceptor.term = term;
    context.settings.logger.info(`the master leads at ${context.address}`);
    onLeading();
  }
  const fault = await term.ended;
  until.removeEventListener('abort', close);
  if (fault !== undefined && !until.aborted) throw fault;
}

/** Leads whenever etcd says so, and is a standby in between. */
async function leadWhenElected(
  { urls, prefix = 'shoal', ...access }: NonNullable<MasterSettings['etcd']>,
  context: MasterContext,
  acceptor: Acceptor,
  signal: AbortSignal,
  ready: () => void,
): Promise<void> {
  const { leadWithEtcd } = await import('../store/etcd/election.ts');
  const { address } = context;
  const { logger } = context.settings;
  const onStandby = (reason: string): void => {
    logger.info(`standing by at ${address}: ${reason}`);
    ready();
  };
  for (let hasLed = false; !signal.aborted; ) {
    const leadership = await leadWithEtcd(urls, { prefix, access, address, signal, onStandby }).catch((error) => {
      if (signal.aborted) return;
      // An etcd that has worked once may work again.
      if (!hasLed || error.code !== 'UNREACHABLE') throw error;
      logger.warn(messageOf(error));
    });
    if (!leadership) continue;
    hasLed = true;
    const { store, lost } = leadership;
    try {
      await lead(context, store, acceptor, AbortSignal.any([signal, lost]), ready);
      if (lost.aborted) logger.warn(`the master leads no more: ${messageOf(lost.reason)}`);
    } finally {
      await leadership.resign().catch(() => {});
    }
  }
}
