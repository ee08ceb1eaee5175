import { join } from 'node:path';
import { ClusterClient, startMaster, startWorker } from 'shoal/cluster';
import { onTestFinished } from 'vitest';
import { startShoal } from './command.ts';
import { testFolder } from './folder.ts';

export const TOKEN = 'the-token-of-this-test';

export function testClient(master: string, token = TOKEN, options = {}): ClusterClient {
  const client = new ClusterClient({ master, token, connectTimeoutMs: 30_000, ...options });
  onTestFinished(() => client.close());
  return client;
}

/** A master in this process, and a way to add workers. All end with the test. */
export async function testCluster(options: Partial<Parameters<typeof startMaster>[0]> = {}) {
  const folder = testFolder();
  const settings = { state: join(folder, 'master'), listen: '127.0.0.1:0', token: TOKEN, ...options };
  let master = await startMaster(settings);
  onTestFinished(() => master.close());
  const { address, httpUrl } = master;
  return {
    folder,
    address,
    httpUrl,
    client: testClient(address),
    async addWorker(more: Parameters<typeof startWorker>[0] = {}) {
      const worker = await startWorker({
        master: address,
        token: TOKEN,
        cpus: 4,
        directory: join(folder, 'worker'),
        ...more,
      });
      onTestFinished(() => worker.stop());
      return worker;
    },
    async restartMaster(changes = {}) {
      await master.close();
      master = await startMaster({ ...settings, listen: address, ...changes });
    },
  };
}

/** `shoal master` as a process. It is ready when it leads or stands by. */
export async function masterProcess(state: string, listen = '127.0.0.1:0', ...flags: string[]) {
  const running = startShoal(['master', '--state', state, '--listen', listen, ...flags], {
    env: { SHOAL_TOKEN: TOKEN },
  });
  const [, address] = await running.says(/(?:leads|standing by) at ([\d.]+:\d+)/);
  return { ...running, address };
}

/** Any other command, given the master and the token as users give them. */
export function shoalAt(master: string, ...args: string[]) {
  return startShoal(args, { env: { SHOAL_MASTER: master, SHOAL_TOKEN: TOKEN } });
}

export async function workerProcess(master: string, ...flags: string[]) {
  const running = shoalAt(master, 'worker', '--cpus', '4', '--dir', testFolder(), ...flags);
  const [, id] = await running.says(/worker (\S+) registered/);
  return { ...running, id };
}

/** Resolves with the first line of the job's log that matches. */
export async function logSays(client: ClusterClient, job: string, pattern: RegExp): Promise<RegExpMatchArray> {
  const seen = [];
  for await (const { text } of client.logs(job, { follow: true })) {
    const match = text.match(pattern);
    if (match) return match;
    seen.push(text);
  }
  throw new Error(
    `${job} ended without saying ${pattern}: ${(await client.wait(job)).error?.message}\n${seen.join('\n')}`,
  );
}
