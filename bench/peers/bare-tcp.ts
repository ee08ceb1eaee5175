// The floor between two test sites: one unencrypted TCP connection from the first host to the last. A broadcast is the
// value once, and an allReduce is the value once each way, with nothing added up and no other member to tell.
// Argument: the plan. The listener starts the dialler and adds its port.
import { deepStrictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { measureLead, type Plan, type Team, type Timing, timeCalls } from '../workload/timing.ts';
import { inputOf } from '../workload/values.ts';

const { cells, method, members }: Plan = JSON.parse(process.argv[2]);
const port = process.argv[3];
const rank = port ? 1 : 0;

async function accept(): Promise<Socket> {
  const server = createServer({ noDelay: true });
  await once(server.listen(0, 'n1'), 'listening');
  const words = [...process.execArgv, ...process.argv.slice(1), String((server.address() as AddressInfo).port)];
  spawn('on', [`n${members}`, process.execPath, ...words], { stdio: 'inherit' }).on(
    'exit',
    (code) => code === 0 || process.exit(1),
  );
  const [socket] = await once(server, 'connection');
  server.close();
  return socket;
}

const socket = port ? connect({ host: 'n1', port: Number(port), noDelay: true }) : await accept();

async function fill(array: Float32Array | Float64Array): Promise<void> {
  const bytes = new Uint8Array(array.buffer);
  for (let filled = 0; filled < bytes.length; ) {
    if (socket.readableLength === 0 && socket.read(0) === null) await once(socket, 'readable');
    const chunk: Buffer | null = socket.read(Math.min(socket.readableLength, bytes.length - filled));
    if (!chunk) continue;
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
}

async function largest(value: number): Promise<number> {
  const theirs = new Float64Array(1);
  socket.write(new Uint8Array(Float64Array.of(value).buffer));
  await fill(theirs);
  return Math.max(value, theirs[0]);
}

const team: Team = { barrier: () => largest(0), largest };
team.leadMs = await measureLead(team);
const timings: Timing[] = [];
for (const cell of cells) {
  const sends = cell.operator === 'allReduce' || rank === 0;
  const receives = cell.operator === 'allReduce' || rank === 1;
  const input = new Uint8Array((inputOf(cell, rank) as Float32Array).buffer);
  const output = new Float32Array(cell.length);
  const call = async (): Promise<void> => {
    if (sends) socket.write(input);
    if (receives) await fill(output);
  };
  const check = (): void => {
    if (receives) deepStrictEqual(output, inputOf(cell, 1 - rank));
  };
  timings.push(await timeCalls(team, { call, reset: () => output.fill(0), check }, method, timings.length === 0));
}
socket.end().resume();
if (!port) console.log(JSON.stringify(timings));
