/** The HTTP server under the REST API and the dashboard. Import it only once one of them starts: hono is not small. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { getRequestListener, type HttpBindings, RequestError } from '@hono/node-server';
import { describeAddress } from '@shoal/wire';
import { Hono } from 'hono';

const MAX_CONNECTIONS = 4096;

export interface HttpServer {
  readonly url: string;
  close(): void;
}

interface HttpOptions {
  readonly host: string;
  readonly port: number;
  readonly tls?: { readonly cert?: string; readonly key?: string };
  /** Sent with every response. */
  readonly headers?: Record<string, string>;
  /** Answers a request whose URL does not parse, and a route that throws what is no Error. */
  refuse(status: 400 | 500, error: unknown): Response;
}

export type HttpApp<Variables extends object = object> = Hono<{ Bindings: HttpBindings; Variables: Variables }>;

/** Routes match the path as it was sent, so that no escape gives a route a second spelling. */
export function createApp<Variables extends object>(): HttpApp<Variables> {
  return new Hono({ getPath: ({ url }) => new URL(url).pathname });
}

export async function serveHttp<V extends object>(app: HttpApp<V>, options: HttpOptions): Promise<HttpServer> {
  const { host, port, tls, headers, refuse } = options;
  const server = tls ? createTlsServer(tls) : createServer();
  server.maxConnections = MAX_CONNECTIONS;
  const listener = getRequestListener(app.fetch, {
    hostname: 'localhost',
    // The process may be a user's program, whose global Request and Response must stay Node's.
    overrideGlobalObjects: false,
    errorHandler: (error) => refuse(error instanceof RequestError ? 400 : 500, error),
  });
  const common = new Headers({ 'x-content-type-options': 'nosniff', 'cache-control': 'no-store', ...headers });
  server.on('request', (request, response) => listener(request, response.setHeaders(common)));
  await once(server.listen(port, host), 'listening');
  const address = describeAddress({
    host: host || hostname(),
    port: (server.address() as AddressInfo).port,
    secure: false,
  });
  return { url: `${tls ? 'https' : 'http'}://${address}`, close: () => server.close().closeAllConnections() };
}
