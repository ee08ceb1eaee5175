import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** As much of etcd's JSON gateway as one master at a time needs. Leases never expire. Resolves with its URL. */
export async function fakeEtcd(entries: [key: string, base64: string][]): Promise<string> {
  const stored = new Map();
  let revision = 1;
  const put = ({ key, value, lease }) => {
    const create_revision = stored.get(atob(key))?.create_revision ?? String(revision);
    stored.set(atob(key), { key, value, lease, create_revision, mod_revision: String(revision) });
  };
  const keysIn = ({ key, range_end }) =>
    [...stored.keys()].filter((at) => (range_end ? at >= atob(key) && at < atob(range_end) : at === atob(key))).sort();
  const range = (request) => ({ kvs: keysIn(request).map((key) => stored.get(key)) });
  const holds = (compare) => {
    const field = compare.target === 'CREATE' ? 'create_revision' : 'mod_revision';
    return (stored.get(atob(compare.key))?.[field] ?? '0') === compare[field];
  };
  const apply = ({ request_put, request_range, request_delete_range }) => {
    if (request_put) put(request_put);
    if (request_delete_range) for (const key of keysIn(request_delete_range)) stored.delete(key);
    return { response_range: request_range && range(request_range) };
  };
  const routes = {
    'maintenance/status': () => ({}),
    'lease/grant': () => ({ ID: String(++revision), TTL: '60' }),
    'lease/keepalive': () => ({ result: { TTL: '60' } }),
    'lease/revoke'({ ID }) {
      for (const [key, { lease }] of stored) if (lease === ID) stored.delete(key);
      return {};
    },
    'kv/range': range,
    'kv/txn'({ compare, success, failure }) {
      const succeeded = compare.every(holds);
      const header = { revision: String(++revision) };
      return { header, succeeded, responses: (succeeded ? success : failure).map(apply) };
    },
  };
  for (const [key, value] of entries) put({ key: btoa(key), value });

  const server = createServer((request, response) => {
    json(request).then(
      (body) => response.end(JSON.stringify(routes[request.url.slice('/v3/'.length)](body))),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
