import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '@shoal/base';
import {
  BundleStore,
  bundleEnvironment,
  currentPlatform,
  prepareRoot,
  prepareWorkFolder,
  SWEEP_MS,
  sweepFolders,
} from '@shoal/bundle';
import type { Bootstrap } from './agent-protocol.ts';
import type { StartOptions } from './host-agent.ts';
import { registerCleanup } from './reaper.ts';

/**
 * Gets the job's bundle, from the cache that this user's workers have too or else from the driver. Resolves with what its
 * evaluators start with. `missing` is the path for lack of which the job cannot run from this host's own disk.
 */
export async function fetchJob(
  { ask, fetched }: Bootstrap,
  missing: string,
): Promise<Pick<StartOptions, 'cwd' | 'env'>> {
  const root = await realpath(await prepareRoot());
  const bundles = await BundleStore.open(join(root, 'bundles'));
  const platform = currentPlatform();
  const id = (await ask({ what: 'bundleId', missing, platform })) as string;
  const bundle = await bundles.unpack(id, () => ask({ what: 'bundle', platform }) as Promise<Buffer>);

  const folder = join(root, 'work', `agent-${randomUUID()}`);
  const withdraw = registerCleanup({ removeFolder: folder });
  process.once('exit', () => {
    rmSync(folder, { recursive: true, force: true });
    withdraw();
  });
  const cwd = await prepareWorkFolder(bundle, folder);

  const sweep = (): Promise<unknown> =>
    Promise.all([bundles.has(id), bundles.sweep([id]), sweepFolders(folder), fetched && sweepFolders(fetched)]).catch(
      (error) => console.error(`cannot clean up: ${messageOf(error)}`),
    );
  void sweep();
  setInterval(sweep, SWEEP_MS).unref();
  return { cwd, env: { ...process.env, ...bundleEnvironment(bundle), PWD: cwd } };
}
