import type { IncomingMessage } from 'node:http';
import { type ErrorCode, messageOf, ShoalError } from '@shoal/base';
import { BUNDLE_LIMITS } from '@shoal/bundle';
import { isLoopback } from '@shoal/wire';
import type { Context } from 'hono';
import { createApp, type HttpApp, type HttpServer, serveHttp } from '../http-server.ts';
import { LIMITS } from '../limits.ts';
import { prometheusText } from '../metrics/prometheus.ts';
import { parseListenAddress } from '../protocol/endpoint.ts';
import { newJobId } from '../protocol/job-id.ts';
import type { Method } from '../protocol/schemas.ts';
import { admitCall, answerCall, type Caller } from './calls.ts';
import type { MasterOptions } from './options.ts';
import type { Principals } from './principals.ts';
import { samplesOf } from './summaries.ts';
import type { Term } from './term.ts';

type Variables = { caller: Caller };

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

/** The master's calls over HTTP, and its metrics for Prometheus. Requests carry the token, so beyond loopback it takes TLS. */
export async function serveRest(
  { listen, cert, key }: NonNullable<MasterOptions['http']>,
  principals: Principals,
  currentTerm: () => Term | undefined,
): Promise<HttpServer> {
  const address = parseListenAddress(listen);
  const needsTls = cert !== undefined || key !== undefined || !isLoopback(address.host);
  if (needsTls && !(cert && key)) {
    throw new ShoalError('INVALID_ARGUMENT', `the REST API at ${listen} needs a certificate and its key, or loopback`);
  }
  const tls = needsTls ? { cert, key } : undefined;
  return serveHttp(restApp(principals, currentTerm), { ...address, tls, refuse }).catch((cause) => {
    // A bad certificate fails before any system call.
    if (!cause.syscall) throw cause;
    throw new ShoalError('UNREACHABLE', `cannot listen on ${listen}: ${messageOf(cause)}`, { cause });
  });
}

/** Each route but Prometheus's is one of the master's calls. */
function restApp(principals: Principals, currentTerm: () => Term | undefined): HttpApp<Variables> {
  const app = createApp<Variables>();
  app.use(async (c, next) => {
    const principal = principals.authenticate(/^Bearer (.+)$/i.exec(c.req.header('authorization') ?? '')?.[1] ?? '');
    if (!principal) return refuse(401, new ShoalError('UNAUTHORIZED', 'send a token as Authorization: Bearer TOKEN'));
    const term = currentTerm();
    if (!term) throw new ShoalError('UNREACHABLE', 'this master is a standby');
    const ended = new AbortController();
    c.env.outgoing.once('close', () => ended.abort());
    term.signal.addEventListener('abort', () => ended.abort(), { signal: ended.signal });
    c.set('caller', { term, principal, signal: ended.signal });
    checkEscapes(c.req.path);
    // Hono would run the GET route.
    return c.req.method === 'HEAD' ? c.notFound() : next();
  });
  app.notFound(({ req }) => refuse(404, new ShoalError('NOT_FOUND', `there is no route ${req.method} ${req.path}`)));
  app.onError((error, c) =>
    c.var.caller?.term.signal.aborted
      ? refuse(503, new ShoalError('UNREACHABLE', 'this master leads no more'))
      : refuse(STATUSES[(error as ShoalError).code] ?? 500, error),
  );

  app.get('/metrics', async (c) => {
    admitCall(c.var.caller, 'metrics');
    const { contentType, text } = await prometheusText(samplesOf(c.var.caller.term));
    return c.body(text, 200, { 'content-type': contentType });
  });
  app.get('/v1/master', (c) => call(c, 'master', {}));
  app.get('/v1/workers', (c) => call(c, 'workers', {}));
  app.get('/v1/metrics', (c) => call(c, 'metrics', { tier: 'latest', ...c.req.query() }));
  app.put('/v1/bundles/:id', async (c) =>
    call(c, 'putBundle', { ...c.req.param(), bytes: await read(c.env.incoming, BUNDLE_LIMITS.bytes) }),
  );
  app.get('/v1/jobs', (c) => call(c, 'jobs', {}));
  app.post('/v1/jobs', async (c) =>
    call(c, 'submit', { id: newJobId(), settings: await readJson(c.env.incoming) }, 201),
  );
  app.get('/v1/jobs/:job', (c) => call(c, 'job', c.req.param()));
  app.get('/v1/jobs/:job/snapshot', (c) => call(c, 'snapshot', c.req.param()));
  app.delete('/v1/jobs/:job', (c) => call(c, 'kill', c.req.param()));
  app.post('/v1/jobs/:job/restart', (c) => call(c, 'restart', { ...c.req.param(), id: newJobId() }, 201));
  app.get('/v1/jobs/:job/result', async (c) => {
    const { json, ...end } = await answerCall(c.var.caller, 'wait', c.req.param());
    return c.json({ ...end, result: json === undefined ? undefined : JSON.parse(json) });
  });
  app.get('/v1/jobs/:job/logs', (c) =>
    call(c, 'logs', { ...c.req.param(), cursor: c.req.query('cursor'), follow: c.req.query('follow') === 'true' }),
  );
  return app;
}

async function call(c: Context, method: Method, params: object, status = 200): Promise<Response> {
  return Response.json((await answerCall(c.var.caller, method, params)) ?? {}, { status });
}

function refuse(status: number, error: unknown): Response {
  // The body may be unread, so the connection cannot be used again.
  const headers = { connection: 'close', ...(status === 401 && { 'www-authenticate': 'Bearer' }) };
  const { code = status === 400 ? 'INVALID_ARGUMENT' : undefined } = error as Partial<ShoalError>;
  return Response.json({ error: { code, message: messageOf(error) } }, { status, headers });
}

/** Hono would take a malformed escape literally. */
function checkEscapes(path: string): void {
  try {
    decodeURIComponent(path);
  } catch (error) {
    throw new ShoalError('INVALID_ARGUMENT', `the URL is malformed: ${messageOf(error)}`);
  }
}

async function read(request: IncomingMessage, limit: number): Promise<Buffer> {
  const tooLarge = new ShoalError('LIMIT_EXCEEDED', `the body of this request may have at most ${limit} bytes`);
  if (Number(request.headers['content-length']) > limit) throw tooLarge;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > limit) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  const text = new TextDecoder().decode(await read(request, LIMITS.bodyBytes));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ShoalError('INVALID_ARGUMENT', `the body is not JSON: ${messageOf(error)}`);
  }
}
