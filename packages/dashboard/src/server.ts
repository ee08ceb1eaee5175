import { readFile } from 'node:fs/promises';
import { entryUrl, messageOf, ShoalError } from '@shoal/base';
import { createApp, type HttpApp, serveHttp } from '@shoal/cluster/http';
import { createToken, isSameSecret } from '@shoal/wire';
import { OpenPages } from './open-pages.ts';
import { readView } from './read-view.ts';
import type { DashboardSource, View } from './views.ts';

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
  'referrer-policy': 'no-referrer',
};

/** Against DNS rebinding. Any port passes, since a tunnel may change it. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/;

export interface Dashboard {
  /** The link to open, with its token. */
  readonly url: string;
  /** Resolves once no page is open. */
  unwatched(): Promise<void>;
  /** Gives the open pages a last view first. */
  close(): Promise<void>;
}

/** Serves the page and its data on loopback. A `port` of 0 takes any that is free. */
export async function serveDashboard(source: DashboardSource, port = 0): Promise<Dashboard> {
  const token = createToken();
  const pages = new OpenPages();
  const options = { host: '127.0.0.1', port, headers: HEADERS, refuse };
  const { url, close } = await serveHttp(dashboardApp(source, pages, token), options).catch((error) => {
    throw new ShoalError('INVALID_ARGUMENT', `the dashboard cannot listen on port ${port}: ${messageOf(error)}`);
  });
  // The token is in the fragment, which browsers never send.
  return { url: `${url}/#${token}`, unwatched: () => pages.allGone(), close: () => pages.close().then(close) };
}

function dashboardApp(source: DashboardSource, pages: OpenPages, token: string): HttpApp {
  const app = createApp();
  app.use(async (c, next) => {
    const { method, url = '', headers } = c.env.incoming;
    const { host = '', origin = `http://${host}`, authorization = '' } = headers;
    if (!LOOPBACK_HOST.test(host)) return refuse(403, 'the dashboard answers only to 127.0.0.1 and localhost');
    if (origin !== `http://${host}`) return refuse(403, 'the dashboard answers only its own page');
    if (!URL.canParse(url, origin)) return refuse(400, 'the address is malformed');
    const asset = method === 'GET' && ASSETS.get(c.req.path);
    if (asset) return reply(200, asset.type, await readFile(new URL(`dashboard/${asset.file}`, entryUrl('cli'))));
    if (!isSameSecret(authorization, `Bearer ${token}`)) {
      return refuse(401, 'Open the whole link that shoal printed: it ends in a token, which is new each time');
    }
    // Hono would run the GET route.
    return method === 'HEAD' ? c.notFound() : next();
  });
  app.notFound(() => refuse(404, 'there is nothing here'));
  app.onError((error) => refuse(error instanceof ShoalError ? 409 : 500, error));

  app.get('/api/view', async ({ req, env }) => {
    const { page, paced, job, cursor, filter, span } = req.query();
    if (page) pages.seen(page);
    if (paced) await pages.pause();
    const last = pages.closing;
    if (last && page) env.outgoing.once('finish', () => pages.leave(page));
    const view = readView(source, { job, cursor, filter, span: span === 'history' ? 'history' : 'recent' });
    return json(view.then((shown): View => ({ ...shown, last })));
  });
  app.post('/api/kill', ({ req }) => json(source.act(req.query('job') ?? '', 'kill')));
  app.post('/api/restart', ({ req }) => json(source.act(req.query('job') ?? '', 'restart')));
  return app;
}

async function json(value: Promise<unknown>): Promise<Response> {
  return reply(200, 'application/json', JSON.stringify(await value));
}

function refuse(status: number, error: unknown): Response {
  return reply(status, 'application/json', JSON.stringify({ error: messageOf(error) }));
}

function reply(status: number, type: string, body: string | Buffer): Response {
  return new Response(body, { status, headers: { 'content-type': `${type}; charset=utf-8` } });
}
