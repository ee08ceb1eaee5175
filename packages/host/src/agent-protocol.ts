import type { DriverMove, EvaluatorBoot, JobBoot } from '@shoal/task';
import type { Exit } from './exit.ts';

/** What an agent prints when its stdin echoes no more, to ask for its `AgentBoot` as a line of JSON. */
export const BOOT_REQUEST = 'shoal: the agent is ready';

/** For the process that `hosts()` starts on each host, which serves a `HostAgent` over a session. */
export interface AgentBoot {
  readonly id: string;
  readonly job: JobBoot;
  readonly isolation: 'process' | 'thread';
  readonly cwd: string;
  /** Where the agents' listener might be reached, and the name of its host. */
  readonly hosts: readonly string[];
  readonly port: number;
  readonly driverHostname: string;
}

export type ToAgent =
  | { readonly type: 'start'; readonly site: Omit<EvaluatorBoot, keyof JobBoot>; readonly memoryMb?: number }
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
