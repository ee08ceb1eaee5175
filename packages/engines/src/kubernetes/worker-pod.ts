import { interruptible } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import { describeAddress, dial, redial } from '@shoal/wire';
import { serveAsWorker } from '../engine-worker.ts';
import { exitOnOomKill, headPorts, readBoot } from './pod.ts';

const HEAD_MS = 60_000;

export async function runWorkerPod(signal: AbortSignal): Promise<void> {
  const { token, ports } = readBoot();
  const head = headPorts(ports);
  const { HEAD_IP: host = '', NODE_NAME: node } = process.env;
  exitOnOomKill();
  const connect = (): ReturnType<typeof dial> => dial({ host, port: head.control, secure: true }, token, { signal });
  const link = await redial({ connect, giveUpAfterMs: HEAD_MS, signal });
  link.send([encode(node)]);
  const answer = new Promise<Uint8Array>((message, close) => link.receive({ message, close }));
  const location = decode(await interruptible(answer, { signal }, () => '')) as string;
  link.end();
  const master = describeAddress({ host, port: head.master, secure: true });
  const [cpus, memoryMb] = [Number(process.env.MILLI_CPUS) / 1000, Number(process.env.MEMORY_MB)];
  await serveAsWorker({ master, token, ports, host: node, location, cpus, memoryMb }, signal);
}
