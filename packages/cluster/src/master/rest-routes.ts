import type { IncomingMessage } from 'node:http';
import { messageOf, ShoalError } from '@shoal/base';
import { BUNDLE_LIMITS } from '../bundles/archive.ts';
import { LIMITS } from '../limits.ts';
import { newJobId } from '../protocol/job-id.ts';
import type { Method } from '../protocol/messages.ts';

interface Parts {
  /** What stands where the route has a `*`. */
  readonly name: string;
  readonly query: URLSearchParams;
  readonly request: IncomingMessage;
}

/** Each route is one of the master's calls. */
export const ROUTES: Record<string, (parts: Parts) => [Method, unknown] | Promise<[Method, unknown]>> = {
  'GET /v1/master': () => ['master', {}],
  'GET /v1/workers': () => ['workers', {}],
  'GET /v1/metrics': ({ query }) => ['metrics', { tier: 'latest', ...Object.fromEntries(query) }],
  'PUT /v1/bundles/*': async ({ name, request }) => [
    'putBundle',
    { id: name, bytes: await read(request, BUNDLE_LIMITS.bytes) },
  ],
  'GET /v1/jobs': () => ['jobs', {}],
  'POST /v1/jobs': async ({ request }) => ['submit', { id: newJobId(), settings: await readJson(request) }],
  'GET /v1/jobs/*': ({ name }) => ['job', { job: name }],
  'DELETE /v1/jobs/*': ({ name }) => ['kill', { job: name }],
  'POST /v1/jobs/*/restart': ({ name }) => ['restart', { job: name, id: newJobId() }],
  'GET /v1/jobs/*/result': ({ name }) => ['wait', { job: name }],
  'GET /v1/jobs/*/logs': ({ name, query }) => [
    'logs',
    { job: name, cursor: query.get('cursor') ?? undefined, follow: query.get('follow') === 'true' },
  ],
};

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
