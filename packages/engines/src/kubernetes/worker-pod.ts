import { interruptible } from '@shoal/base';
import { describeAddress, dial, RpcClient } from '@shoal/wire';
import { serveAsWorker } from '../engine-worker.ts';
import { exitOnOomKill, type HeadCalls, headPorts, includedFolder, readBoot } from './pod.ts';

const HEAD_MS = 60_000;

export async function runWorkerPod(signal: AbortSignal): Promise<void> {
  const boot = readBoot();
  const { token, ports } = boot;
  const head = headPorts(ports);
  const { HEAD_IP: host = '', NODE_NAME: node = '' } = process.env;
  exitOnOomKill();
  const control = new RpcClient<HeadCalls>({
    connect: (signal) => dial({ host, port: head.control, secure: true }, token, { signal }),
    giveUpAfterMs: HEAD_MS,
  });
  const location = await interruptible(control.call('locationOf', node), { signal }, () => '');
  control.close();
  const master = describeAddress({ host, port: head.master, secure: true });
  const [cpus, memoryMb] = [Number(process.env.MILLI_CPUS) / 1000, Number(process.env.MEMORY_MB)];
  await serveAsWorker(
    { master, token, ports, host: node, location, cpus, memoryMb, workingFolder: includedFolder(boot) },
    signal,
  );
}
