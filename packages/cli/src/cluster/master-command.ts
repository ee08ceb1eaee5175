import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf, ShoalError, tryCall } from '@shoal/base';
import { type Credentials, type MasterOptions, startMaster } from '@shoal/cluster';
import { importModule } from '@shoal/task';
import { onInterrupt } from '../interrupts.ts';
import { readText, TIMED_LOGGER, tokenOf } from './connection.ts';

interface MasterFlags extends Pick<MasterOptions, 'listen' | 'state' | 'metrics'> {
  readonly tokenFile?: string;
  readonly credentials?: string;
  readonly etcd?: string;
  readonly etcdPrefix?: string;
  readonly etcdUser?: string;
  readonly etcdPasswordFile?: string;
  readonly etcdCa?: string;
  readonly etcdCert?: string;
  readonly etcdKey?: string;
  readonly http?: string;
  readonly httpCert?: string;
  readonly httpKey?: string;
  readonly scheduler?: string;
  readonly workerTimeout?: number;
  readonly unplaceableTimeout?: number;
  readonly keepDays?: number;
}

export async function runMaster(flags: MasterFlags): Promise<void> {
  const { listen, state, metrics, etcd, http, keepDays } = flags;
  // Ignoring these flags would silently leave the master without failover, or without TLS.
  const stray = etcd === undefined && Object.keys(flags).find((name) => /^etcd./.test(name));
  if (stray) throw new ShoalError('INVALID_ARGUMENT', `--${stray.replace(/[A-Z]/g, '-$&').toLowerCase()} needs --etcd`);
  if (http === undefined && (flags.httpCert ?? flags.httpKey) !== undefined)
    throw new ShoalError('INVALID_ARGUMENT', '--http-cert and --http-key need --http');
  const token = tokenOf(flags);
  const [cert, key] = [flags.httpCert, flags.httpKey].map((path) => path && readText(path));
  const master = await startMaster({
    ...{ listen, state, metrics, token },
    credentials: flags.credentials === undefined ? undefined : readCredentials(flags.credentials),
    etcd: etcd === undefined ? undefined : readEtcdOptions(etcd, flags),
    http: http === undefined ? undefined : { listen: http, cert, key },
    scheduler: flags.scheduler === undefined ? undefined : await loadScheduler(flags.scheduler),
    workerTimeoutMs: flags.workerTimeout,
    unplaceableMs: flags.unplaceableTimeout,
    keepJobsMs: keepDays === undefined ? undefined : keepDays * 86_400_000,
    logger: TIMED_LOGGER,
  });
  onInterrupt(() => void master.close());
  if (token === undefined) TIMED_LOGGER.info(`its token is in ${join(state, 'token')}`);
  if (master.httpUrl) TIMED_LOGGER.info(`the REST API is at ${master.httpUrl}`);
  await master.ended;
}

function readEtcdOptions(urls: string, flags: MasterFlags): MasterOptions['etcd'] {
  const paths = [flags.etcdPasswordFile, flags.etcdCa, flags.etcdCert, flags.etcdKey];
  const [password, ca, cert, key] = paths.map((path) => path && readText(path).replace(/\r?\n$/, ''));
  return { urls: urls.split(','), prefix: flags.etcdPrefix, user: flags.etcdUser, password, ca, cert, key };
}

function readCredentials(path: string): Credentials {
  const text = readText(path);
  // The parser's message would quote the secrets.
  const credentials = tryCall(() => JSON.parse(text));
  if (credentials?.constructor === Object) return credentials;
  throw new ShoalError('INVALID_ARGUMENT', `${path} must hold a JSON object, such as {"alice": "SECRET"}`);
}

async function loadScheduler(path: string): Promise<MasterOptions['scheduler']> {
  const { default: make } = await importModule(pathToFileURL(path).href).catch((cause) => {
    throw new ShoalError('INVALID_ARGUMENT', `cannot load ${path}: ${messageOf(cause)}`, { cause });
  });
  if (typeof make === 'function') return make as MasterOptions['scheduler'];
  throw new ShoalError('INVALID_ARGUMENT', `the default export of ${path} must be a function that returns a scheduler`);
}
