import type { Platform } from '@shoal/bundle';
import type { DriverMove, EvaluatorBoot, JobBoot } from '@shoal/task';
import type { Exit } from './exit.ts';

/**
 * Until it has dialled the driver, an agent prints each request as JSON after these words. The answer comes on its stdin:
 * any bytes as lines of `+BASE64`, and then a line of JSON, `{ to, value }`.
 */
export const REQUEST_PREFIX = 'shoal: the agent asks for ';

export type AgentRequest =
  /** Made once its stdin echoes no more, since the answer holds the token. */
  | { readonly what: 'boot' }
  | { readonly what: 'runtime' | 'native' }
  | { readonly what: 'bundle'; readonly platform: Platform }
  | { readonly what: 'bundleId'; readonly missing: string; readonly platform: Platform };

export type FileHash = readonly [path: string, sha256: string];

/** What the script that has started an agent hands over. */
export interface Bootstrap {
  ask(request: AgentRequest): Promise<unknown>;
  /** Whether this host's file is absent or has another content. */
  differs(file: FileHash): boolean;
  /** The folder of the runtime that the driver has sent, unless this host has the driver's own. */
  readonly fetched: string | undefined;
}

/** For the process that `hosts()` starts on each host, which serves a `HostAgent` over a session. */
export interface AgentBoot {
  readonly id: string;
  readonly job: JobBoot;
  readonly isolation: 'process' | 'thread';
  /** The driver's copy of Shoal. */
  readonly runtime: { readonly id: string; readonly folder: string; readonly files: readonly FileHash[] };
  /** A host that has that copy and these three runs the job from its own disk. */
  readonly cwd: string;
  readonly sources: readonly FileHash[];
  readonly included: readonly string[];
  /** Where the agents' listener might be reached, and the name of its host. */
  readonly hosts: readonly string[];
  readonly port: number;
  readonly driverHostname: string;
}

export type ToAgent =
  | { readonly type: 'start'; readonly boot: Omit<EvaluatorBoot, keyof JobBoot>; readonly memoryMb?: number }
  | { readonly type: 'kill'; readonly evaluatorId: string }
  | { readonly type: 'redirect'; readonly move: DriverMove }
  | { readonly type: 'printed'; readonly cost: number }
  | { readonly type: 'close' };

export type FromAgent =
  | { readonly type: 'exit'; readonly evaluatorId: string; readonly exit: Exit }
  | { readonly type: 'output'; readonly label: string; readonly line: string };

/** How far an agent's output may run ahead of what the driver has printed. Beyond it, tasks block as they print. */
export const OUTPUT_WINDOW = 4 * 2 ** 20;
/** The driver sends `printed` each time it has printed this much. */
export const OUTPUT_ACK_INTERVAL = OUTPUT_WINDOW / 4;

/** Even an empty line takes memory on its way. */
export function costOfLine(line: string): number {
  return line.length + 128;
}

/** The agents' links are held by a side thread, so that a driver that computes is not taken for dead. */
export type ToLinkThread =
  | { readonly agent: string; readonly type: 'expect' | 'drop' }
  | { readonly agent: string; readonly type: 'send'; readonly message: ToAgent };

export type FromLinkThread =
  | { readonly type: 'listening'; readonly port: number }
  | { readonly type: 'connection'; readonly agent: string; readonly connected: boolean }
  | { readonly type: 'silent'; readonly agent: string }
  | { readonly type: 'message'; readonly agent: string; readonly message: FromAgent };
