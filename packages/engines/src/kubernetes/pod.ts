/** What the head's Pod and the workers' have in common. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { invalid } from '@shoal/base';
import { DEFAULT_PORT } from '@shoal/cluster/internal';
import { BUNDLE_LAYOUT } from '@shoal/task';
import { parsePortRange } from '@shoal/wire';
import { SECRET_FOLDER } from './pod-script.ts';

/** What the command and the workers call on the head's control port. */
export interface HeadCalls {
  /** The command lives. */
  beat: [undefined, undefined];
  /** Only the command may read the nodes' labels, so `locationOf` waits until it has made this call for the node. */
  locate: [[node: string, location: string], undefined];
  locationOf: [node: string, location: string];
  /** The trace and its copy begin alike, so the copy's length is where to go on. */
  readTrace: [offset: number, events: string];
}

export interface PodBoot {
  readonly name: string;
  readonly token: string;
  /** The command's. */
  readonly cwd: string;
  readonly orphanTimeoutMs: number;
  readonly ports?: string;
  readonly traced: boolean;
}

export interface HeadPorts {
  readonly master: number;
  /** For `HeadCalls`. */
  readonly control: number;
}

/** The head has its Pod to itself, so it can take the start of the range. */
export function headPorts(ports: string | undefined): HeadPorts {
  if (ports === undefined) return { master: DEFAULT_PORT, control: DEFAULT_PORT + 1 };
  const { first, last } = parsePortRange(ports);
  // The third is the driver's.
  if (last < first + 2) throw invalid('--ports', 'at least three ports on Kubernetes', ports);
  return { master: first, control: first + 1 };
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
