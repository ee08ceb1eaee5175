import { SupervisedProcess } from '@shoal/host';
import type { DriverBoot } from './supervisor-protocol.ts';

/**
 * Starts a driver on this host. It is killed if it freezes, and it ends with this process. Whatever its exit code,
 * it has died unless its supervisor has `ended`.
 */
export function startDriverProcess(
  boot: DriverBoot,
  output: (line: string) => void,
  cwd?: string,
  env?: NodeJS.ProcessEnv,
): SupervisedProcess {
  return new SupervisedProcess({
    entry: 'driver-process',
    name: 'driver',
    boot,
    cwd,
    env,
    output: (_, line) => output(line),
  });
}
