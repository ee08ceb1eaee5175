/** What the head's Pod and the workers' have in common. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SECRET_FOLDER } from '@shoal/bundle/runtime';
import { BUNDLE_LAYOUT } from '@shoal/task';

/** The head's second port, where the command shows that it lives and workers learn their locations. */
export const CONTROL_PORT = 7471;
export const COMMAND_IDENTITY = 'command';

export interface PodBoot {
  readonly name: string;
  readonly token: string;
  /** The command's. */
  readonly cwd: string;
  readonly orphanTimeoutMs: number;
}

const OOM_COUNTERS = '/sys/fs/cgroup/memory/memory.oom_control';
const OOM_POLL_MS = 200;

export function readBoot(): PodBoot {
  return JSON.parse(readFileSync(join(SECRET_FOLDER, 'boot'), 'utf8'));
}

/** The bundle's copy of the command's folder, so that a relative path finds what `--include` has brought. */
export function includedFolder({ cwd }: PodBoot): (bundle: string) => string | undefined {
  return (bundle) => [join(bundle, BUNDLE_LAYOUT.files, cwd)].find(existsSync);
}

/**
 * With cgroup v2, running out of memory ends the whole container, and Kubernetes says OOMKilled. With v1 it takes only
 * the largest process, and Kubernetes says nothing until the container has ended too.
 */
export function exitOnOomKill(): void {
  if (!existsSync(OOM_COUNTERS)) return;
  const check = (): void => {
    if (/^oom_kill [1-9]/m.test(readFileSync(OOM_COUNTERS, 'utf8'))) process.exit(137);
  };
  setInterval(check, OOM_POLL_MS).unref();
}
