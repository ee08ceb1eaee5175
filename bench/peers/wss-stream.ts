// What ws over TLS carries from one test host to another: a broadcast is a stream of segments, copied into a kept array.
// Argument: the plan. The sender, on n1, starts the receiver and adds its port.
import { spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { type ClientOptions, WebSocket, WebSocketServer } from 'ws';
import { type Plan, runPlan } from '../workload/timing.ts';

const SEGMENT_BYTES = 256 * 1024;
const SEGMENTS_IN_FLIGHT = 8;
const TLS = { minVersion: 'TLSv1.3', ciphers: 'TLS_AES_128_GCM_SHA256' } as const;
/** The test hosts have no other users. */
const psk = Buffer.alloc(32, 1);

const plan: Plan = JSON.parse(process.argv[2]);
const port = process.argv[3];

async function accept(): Promise<WebSocket> {
  const server = createServer({ ...TLS, pskCallback: () => psk });
  await once(server.listen(0, 'n1'), 'listening');
  const words = [...process.execArgv, ...process.argv.slice(1), String((server.address() as AddressInfo).port)];
  spawn('on', ['n2', process.execPath, ...words], { stdio: 'inherit' }).on(
    'exit',
    (code) => code === 0 || process.exit(1),
  );
  const [socket] = await once(new WebSocketServer({ server }), 'connection');
  server.close();
  return socket;
}

function dial(): WebSocket {
  const options = { ...TLS, pskCallback: () => ({ psk, identity: 'stream' }), checkServerIdentity(): void {} };
  return new WebSocket(`wss://n1:${port}`, options as unknown as ClientOptions);
}

const socket = port ? dial() : await accept();
const arrivals = new EventEmitter();
const numbers = on(arrivals, 'number');
const values = on(arrivals, 'value');
let kept: Uint8Array = new Uint8Array(0);
let filled = 0;
socket.on('message', (data: Buffer, isBinary) => {
  if (!isBinary) return void arrivals.emit('number', Number(data.toString()));
  kept.set(data, filled);
  filled = (filled + data.length) % kept.length;
  if (filled === 0) arrivals.emit('value');
});
if (port) await once(socket, 'open');

async function send(bytes: Uint8Array): Promise<void> {
  for (let start = 0; start < bytes.length; ) {
    await new Promise((written) => {
      for (let left = SEGMENTS_IN_FLIGHT; left > 0 && start < bytes.length; left--) {
        const segment = bytes.subarray(start, start + SEGMENT_BYTES);
        start += segment.length;
        socket.send(segment, left === 1 || start === bytes.length ? written : undefined);
      }
    });
  }
}

async function largest(value: number): Promise<number> {
  socket.send(String(value));
  return Math.max(value, (await numbers.next()).value[0]);
}

const timings = await runPlan(
  {
    rank: port ? 1 : 0,
    barrier: () => largest(0),
    largest,
    prepare({ operator }, input) {
      if (operator !== 'broadcast' || !(input instanceof Float32Array)) return undefined;
      kept = new Uint8Array(input.buffer);
      return { call: port ? () => values.next().then(() => input) : () => send(kept) };
    },
  },
  plan,
);
if (port) socket.close();
else console.log(JSON.stringify(timings));
