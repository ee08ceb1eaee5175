import { type SupervisedOptions, SupervisedProcess } from '@shoal/host';
import type { DriverBoot } from './supervisor-protocol.ts';

/**
 * Starts a driver on this host. It is killed if it freezes, and it ends with this process. Whatever its exit code,
 * it has died unless its supervisor has `ended`.
 */
export function startDriverProcess(
  boot: DriverBoot,
  output: (line: string) => void,
  setup: Pick<SupervisedOptions, 'cwd' | 'env' | 'nodeFlags'>,
): SupervisedProcess {
  return new SupervisedProcess({
    entry: 'driver-process',
    name: 'driver',
    boot,
    ...setup,
    output: (_, line) => output(line),
  });
}
