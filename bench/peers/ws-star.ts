// A star as one would write it with ws alone: rank 0 is the server, arrays are binary messages and the rest is JSON.
// Argument: the plan. Rank 0 starts the others, and adds their rank and its address.
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';
import { type Member, type Plan, runPlan } from '../workload/timing.ts';

interface Spoke {
  socket: WebSocket;
  receive<T>(): Promise<T>;
}

const OPTIONS = { maxPayload: 2 ** 30, perMessageDeflate: false };
const plan: Plan = JSON.parse(process.argv[2]);
const rank = Number(process.argv[3] ?? 0);

function spokeOf(socket: WebSocket): Spoke {
  const messages = on(socket, 'message');
  return {
    socket,
    async receive() {
      const [data, isBinary] = (await messages.next()).value as [Buffer, boolean];
      if (!isBinary) return JSON.parse(data.toString());
      const aligned = data.byteOffset % 4 === 0 ? data : new Uint8Array(data);
      return new Float32Array(aligned.buffer, aligned.byteOffset, aligned.length / 4);
    },
  };
}

async function serve(): Promise<Spoke[]> {
  const host = plan.acrossHosts ? 'n1' : '127.0.0.1';
  const server = new WebSocketServer({ host, port: 0, ...OPTIONS });
  const spokes: Spoke[] = [];
  server.on('connection', (socket) => spokes.push(spokeOf(socket)));
  await once(server, 'listening');
  const url = `ws://${host}:${(server.address() as AddressInfo).port}`;
  for (let other = 1; other < plan.members; other++) {
    const node = [process.execPath, ...process.execArgv, ...process.argv.slice(1), String(other), url];
    const [program, ...words] = plan.acrossHosts ? ['on', `n${other + 1}`, ...node] : node;
    spawn(program, words, { stdio: 'inherit' }).on('exit', (code) => code === 0 || process.exit(1));
  }
  while (spokes.length < plan.members - 1) await once(server, 'connection');
  server.close();
  return spokes;
}

const spokes = rank === 0 ? await serve() : [spokeOf(new WebSocket(process.argv[4], OPTIONS))];
if (rank !== 0) await once(spokes[0].socket, 'open');

function send(value: unknown): void {
  const message = value instanceof Float32Array ? value : JSON.stringify(value);
  for (const { socket } of spokes) socket.send(message);
}

async function broadcast<T>(value: T): Promise<T> {
  if (rank !== 0) return spokes[0].receive();
  send(value);
  return value;
}

async function allReduce<T>(value: T, combine: (left: T, right: T) => T): Promise<T> {
  let result = value;
  if (rank === 0) for (const spoke of spokes) result = combine(result, await spoke.receive());
  else send(value);
  return broadcast(result);
}

/** Adds into the array that just arrived, since ws may still be sending an earlier one. */
function add(left: Float32Array, right: Float32Array): Float32Array {
  for (let i = 0; i < right.length; i++) right[i] += left[i];
  return right;
}

const member: Member = {
  rank,
  barrier: () => allReduce(0, Math.max),
  largest: (value) => allReduce(value, Math.max),
  prepare({ operator }, input) {
    if (operator === 'broadcast') return { call: () => broadcast(input) };
    return operator === 'allReduce' && input instanceof Float32Array
      ? { call: () => allReduce(input, add) }
      : undefined;
  },
};
const timings = await runPlan(member, plan);
if (rank === 0) console.log(JSON.stringify(timings));
else spokes[0].socket.close();
