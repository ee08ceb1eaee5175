import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { TOKEN, testCluster } from './support/cluster.ts';

test('the REST API asks for the token first, has one spelling of each route, and leaves the globals alone', async () => {
  const globals = [Request, Response];
  const { httpUrl } = await testCluster({ http: { listen: '127.0.0.1:0' } });
  expect([Request, Response]).toEqual(globals);
  const authorization = `Bearer ${TOKEN}`;
  for (const [method, path, headers, status] of [
    ['GET', '/v1/jobs/a%0Ab', {}, 401],
    ['GET', '/v1/jobs/%', {}, 401],
    ['HEAD', '/metrics', {}, 401],
    ['HEAD', '/metrics', { authorization }, 404],
    ['GET', '/v1/%6aobs', { authorization }, 404],
    ['GET', '/v1/jobs/', { authorization }, 404],
    ['GET', '/v1/jobs', { authorization, host: 'Head_Node:80' }, 200],
    ['GET', '/v1/jobs', { authorization, host: 'no host' }, 400],
    ['POST', '/v1/jobs', { authorization, 'content-length': 2 ** 30 }, 413],
  ]) {
    const [response] = await once(request(httpUrl, { method, path, headers }).end(), 'response');
    expect(response.resume().statusCode, `${method} ${path}`).toBe(status);
    expect(response.headers).toMatchObject({
      'content-type': 'application/json',
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      ...(status !== 200 && { connection: 'close' }),
      ...(status === 401 && { 'www-authenticate': 'Bearer' }),
    });
  }
});
