import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type ErrorCode, messageOf, ShoalError } from '@shoal/base';
import { describeAddress, isLoopback } from '@shoal/wire';
import { prometheusText } from '../metrics/prometheus.ts';
import { parseAddress } from '../protocol/endpoint.ts';
import type { JobEnd } from '../protocol/views.ts';
import { admitCall, answerCall } from './calls.ts';
import type { MasterOptions } from './options.ts';
import type { Principals } from './principals.ts';
import { ROUTES } from './rest-routes.ts';
import { samplesOf } from './summaries.ts';
import type { Term } from './term.ts';

const MAX_CONNECTIONS = 4096;
const STATUSES: Partial<Record<ErrorCode, number>> = {
  INVALID_ARGUMENT: 400,
  BAD_JOB: 400,
  UNAUTHORIZED: 403,
  NOT_FOUND: 404,
  DUPLICATE_JOB: 409,
  LIMIT_EXCEEDED: 413,
  RATE_LIMITED: 429,
  UNREACHABLE: 503,
  STORE_FAILED: 503,
};

/** The master's calls over HTTP, and its metrics for Prometheus. The token travels whole, so beyond loopback it takes TLS. */
export async function serveRest(
  { listen, cert, key }: NonNullable<MasterOptions['http']>,
  principals: Principals,
  currentTerm: () => Term | undefined,
): Promise<{ url: string; close(): void }> {
  const address = parseAddress(listen);
  const secure = cert !== undefined || key !== undefined;
  if ((secure || !isLoopback(address.host)) && !(cert && key)) {
    throw new ShoalError('INVALID_ARGUMENT', `the REST API at ${listen} needs a certificate and its key, or loopback`);
  }
  const server = secure ? createTlsServer({ cert, key }) : createServer();
  server.maxConnections = MAX_CONNECTIONS;
  server.on('request', (request, response) => void respond(request, response, principals, currentTerm()));
  await once(server.listen(address.port, address.host), 'listening').catch((cause) => {
    throw new ShoalError('UNREACHABLE', `cannot listen on ${listen}: ${messageOf(cause)}`, { cause });
  });
  const { port } = server.address() as AddressInfo;
  return {
    url: `${secure ? 'https' : 'http'}://${describeAddress({ ...address, port })}`,
    close(): void {
      server.close();
      server.closeAllConnections();
    },
  };
}

async function respond(
  request: IncomingMessage,
  response: ServerResponse,
  principals: Principals,
  term?: Term,
): Promise<void> {
  const send = (status: number, body: string, headers: Record<string, string> = {}): void => {
    const fixed = {
      'content-type': 'application/json',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    };
    response.writeHead(status, { ...fixed, ...headers }).end(body);
  };
  // The body may be unread, so the connection cannot be used again.
  const refuse = (status: number, code: string | undefined, message: string, headers = {}): void =>
    send(status, JSON.stringify({ error: { code, message } }), { connection: 'close', ...headers });

  const principal = principals.authenticate(/^Bearer (.+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '');
  if (!principal) {
    refuse(401, 'UNAUTHORIZED', 'send a token as Authorization: Bearer TOKEN', { 'www-authenticate': 'Bearer' });
    return;
  }
  const closer = new AbortController();
  const abort = (): void => closer.abort();
  response.once('close', abort);
  term?.signal.addEventListener('abort', abort, { signal: closer.signal });
  try {
    if (!term) throw new ShoalError('UNREACHABLE', 'this master is a standby');
    const { route, name, query } = parseTarget(request);
    if (route === 'GET /metrics') {
      admitCall({ principal }, 'metrics');
      const { contentType, text } = await prometheusText(samplesOf(term));
      send(200, text, { 'content-type': contentType });
      return;
    }
    if (!Object.hasOwn(ROUTES, route)) throw new ShoalError('NOT_FOUND', `there is no route ${route}`);
    const [method, params] = await ROUTES[route]({ name, query, request });
    const answer = await answerCall({ term, principal, signal: closer.signal }, method, params);
    const body = method === 'wait' ? withResult(answer as JobEnd) : (answer ?? {});
    send(method === 'submit' || method === 'restart' ? 201 : 200, JSON.stringify(body));
  } catch (error) {
    const { code } = error as ShoalError;
    if (term?.signal.aborted) refuse(503, 'UNREACHABLE', 'this master leads no more');
    else refuse(STATUSES[code] ?? 500, code, messageOf(error));
  }
}

function parseTarget({ method, url = '/' }: IncomingMessage): { route: string; name: string; query: URLSearchParams } {
  try {
    const { pathname, searchParams } = new URL(url, 'http://master');
    const segments = pathname.split('/');
    const name = decodeURIComponent(segments[3] ?? '');
    return { route: `${method} ${(name ? segments.with(3, '*') : segments).join('/')}`, name, query: searchParams };
  } catch (error) {
    throw new ShoalError('INVALID_ARGUMENT', `the URL is malformed: ${messageOf(error)}`);
  }
}

function withResult({ json, ...end }: JobEnd): object {
  return { ...end, result: json === undefined ? undefined : JSON.parse(json) };
}
