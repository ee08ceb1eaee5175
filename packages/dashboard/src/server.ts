import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { entryUrl, messageOf, ShoalError } from '@shoal/base';
import { createToken } from '@shoal/wire';
import type { DashboardSource } from './views.ts';

/** The page holds no data, so it needs no token. */
const ASSETS = new Map([
  ['/', { file: 'index.html', type: 'text/html' }],
  ['/app.js', { file: 'app.js', type: 'text/javascript' }],
  ['/app.css', { file: 'app.css', type: 'text/css' }],
  ['/icon.svg', { file: 'icon.svg', type: 'image/svg+xml' }],
]);

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/** Any port, since a tunnel may change it. Any other name could be one that a web page has pointed at loopback. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/;

export interface Dashboard {
  /** The token is in the fragment, which browsers never send. */
  readonly url: string;
  close(): void;
}

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string | Buffer;
}

/** Serves the page and its data on loopback. A `port` of 0 takes any that is free. */
export async function serveDashboard(source: DashboardSource, port = 0): Promise<Dashboard> {
  const token = createToken();
  const server = createServer(async (request, response) => {
    const { status, type, body } = await answer(request, source, token).catch((error) =>
      refusal(error instanceof ShoalError ? 409 : 500, messageOf(error)),
    );
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    throw new ShoalError('INVALID_ARGUMENT', `the dashboard cannot listen on port ${port}: ${messageOf(error)}`);
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/#${token}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(
  { headers, method, url }: IncomingMessage,
  source: DashboardSource,
  token: string,
): Promise<Reply> {
  const { host = '', origin = `http://${host}`, authorization = '' } = headers;
  if (!LOOPBACK_HOST.test(host)) return refusal(403, 'the dashboard answers only to 127.0.0.1 and localhost');
  if (origin !== `http://${host}`) return refusal(403, 'the dashboard answers only its own page');
  const target = URL.parse(url ?? '', 'http://localhost');
  if (!target) return refusal(400, 'the address is malformed');
  const asset = method === 'GET' && ASSETS.get(target.pathname);
  if (asset) {
    return { status: 200, type: asset.type, body: await readFile(new URL(`dashboard/${asset.file}`, entryUrl('cli'))) };
  }
  if (!timingSafeEqual(digest(authorization), digest(`Bearer ${token}`))) {
    return refusal(401, 'open the whole link that shoal printed: it ends in a token');
  }
  const data = route(`${method} ${target.pathname}`, target.searchParams, source);
  return data ? json(200, await data) : refusal(404, 'there is nothing here');
}

function route(request: string, query: URLSearchParams, source: DashboardSource): Promise<unknown> | undefined {
  const job = query.get('job') ?? '';
  switch (request) {
    case 'GET /api/overview':
      return source.overview();
    case 'GET /api/charts':
      return source.charts(query.get('span') === 'history' ? 'history' : 'recent');
    case 'GET /api/job':
      return source.job(job);
    case 'GET /api/logs':
      return source.logs(job, query.get('cursor') || undefined);
    case 'POST /api/kill':
      return source.act(job, 'kill');
    case 'POST /api/restart':
      return source.act(job, 'restart');
    default:
      return undefined;
  }
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function json(status: number, value: unknown): Reply {
  return { status, type: 'application/json', body: JSON.stringify(value) };
}

function refusal(status: number, error: string): Reply {
  return json(status, { error });
}
