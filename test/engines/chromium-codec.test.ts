// The codec's tarball, alone in a project, bundled for a page whose policy forbids compiling.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { decode, encode } from '../../packages/codec/src/index.ts';
import { ROOT } from '../support/command.ts';

const HEADERS = {
  'content-security-policy': "default-src 'self'",
  // These give the page SharedArrayBuffer.
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-embedder-policy': 'require-corp',
};

function awkwardValues() {
  return [-0, 2n ** 70n, '\ufeffé\ud800', /x/g, new URL('a:b'), new DataView(new ArrayBuffer(2)), 'é'.repeat(9000)];
}

// These run in the page's own script. What the test evaluates from outside would be exempt from the policy.
const CHECKS = {
  async policy() {
    try {
      return new Function('return "compiled"')();
    } catch (error) {
      return error.name;
    }
  },
  async socket({ encode, decode }) {
    const socket = new WebSocket(`ws://${location.host}`);
    socket.binaryType = 'arraybuffer';
    socket.onopen = () => socket.send(encode(awkwardValues()));
    const { data } = await new Promise((resolve) => socket.addEventListener('message', resolve));
    const { got, buffer } = decode(data);
    return [Array.from(encode(got)), buffer.constructor.name];
  },
  async stream({ decodeMessages }) {
    let sum = 0;
    for await (const { id } of decodeMessages((await fetch('/messages')).body)) sum += id;
    return sum;
  },
  async frames({ encodeFrame, frameToChunks, decodeFrames }) {
    const rows = Array.from({ length: 1000 }, (_, id) => ({ id, name: `é${id}`, score: id / 3 }));
    const chunks = frameToChunks(encodeFrame({ rows, weights: new Float32Array(5000).fill(0.5) }));
    for await (const copy of decodeFrames(new Blob(chunks).stream())) {
      return [JSON.stringify(copy.rows) === JSON.stringify(rows), copy.weights[4999]];
    }
  },
  async sharedMemory({ encode, decode }) {
    const bytes = encode(['é', 'x'.repeat(5000)]);
    const shared = new SharedArrayBuffer(bytes.length);
    new Uint8Array(shared).set(bytes);
    return decode(shared).map((text) => text.length);
  },
  async refusals({ encode, decode }) {
    const calls = [
      () => encode({ list: Object.assign(new Array(600).fill(1), { total: 1 }) }),
      () => encode({ node: document.body }),
      () => decode(Uint8Array.of(0xa1, 0xff)),
      () => decode(new Blob([])),
    ];
    return calls.map((call) => {
      try {
        return call();
      } catch ({ code, path }) {
        return `${code} ${path}`;
      }
    });
  },
};

const project = mkdtempSync(join(tmpdir(), 'shoal-codec-'));
let server: Server;
let browser: Browser;
let results: Record<string, unknown>;
let fromPage: unknown;

async function bundlePage() {
  const installed = join(project, 'node_modules/@shoal/codec');
  mkdirSync(installed, { recursive: true });
  const packed = execFileSync('npm', ['pack', '--silent', '--pack-destination', project, './packages/codec'], {
    cwd: ROOT,
  });
  execFileSync('tar', ['-xf', join(project, String(packed).trim()), '-C', installed, '--strip-components=1']);
  const contents = `import * as codec from '@shoal/codec';
    ${awkwardValues}
    globalThis.results = (async () => {
      const results = {};
      for (const [name, check] of Object.entries({ ${Object.values(CHECKS)} })) results[name] = await check(codec).catch(String);
      return results;
    })();`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: project },
    bundle: true,
    minify: true,
    write: false,
  });
  return outputFiles[0].text;
}

beforeAll(async () => {
  const files = {
    '/': ['text/html', '<body><script src="/page.js"></script>'],
    '/page.js': ['text/javascript; charset=utf-8', await bundlePage()],
    '/messages': ['application/octet-stream', Buffer.concat(Array.from({ length: 20_000 }, (_, id) => encode({ id })))],
  };
  server = createServer((request, response) => {
    const [type, body] = files[request.url] ?? ['text/plain', ''];
    response.writeHead(200, { ...HEADERS, 'content-type': type }).end(body);
  });
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', (data) => {
      fromPage = decode(data);
      socket.send(encode({ got: fromPage, buffer: Buffer.from('x') }));
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  results = await page.evaluate('results');
}, 120_000);

afterAll(async () => {
  await browser?.close();
  server?.close();
  rmSync(project, { recursive: true });
});

test('the page may not compile', () => expect(results.policy).toBe('EvalError'));

test('values cross a WebSocket both ways, as the same bytes', () => {
  const value = awkwardValues();
  expect(fromPage).toStrictEqual(value);
  expect(results.socket).toEqual([[...encode(value)], 'Uint8Array']);
});

test("a response's body decodes as a stream", () => expect(results.stream).toBe((20_000 * 19_999) / 2));

test('frames carry rows and arrays', () => expect(results.frames).toEqual([true, 0.5]));

test('shared memory decodes', () => expect(results.sharedMemory).toEqual([1, 5000]));

test('what Node refuses is refused', () => {
  expect(results.refusals).toEqual([
    'UNSUPPORTED list',
    'UNSUPPORTED node',
    'MALFORMED undefined',
    'BAD_ARGUMENT undefined',
  ]);
});
