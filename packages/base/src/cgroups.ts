import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isLinux } from './linux.ts';

/** The tightest limits of this process's cgroups and of those above them, in either version. Infinity for none. */
export function cgroupLimits(root: string): { cpus: number; memoryMb: number } {
  const read = (...path: string[]): string => {
    const file = join(root, ...path);
    return isLinux() && existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  };
  // No limit is spelt "max" or -1, or is a file that is not there.
  const limit = (value: number): number => (value > 0 ? value : Number.POSITIVE_INFINITY);
  let cpus = Number.POSITIVE_INFINITY;
  let bytes = Number.POSITIVE_INFINITY;
  for (const [, controllers, path] of read('proc/self/cgroup').matchAll(/^\d+:([^:]*):(.*)$/gm)) {
    const names = path.split('/');
    // A container may see its own cgroup at the top, under a path that is the host's.
    for (let depth = names.length; depth > 0; depth--) {
      const folder = join('sys/fs/cgroup', controllers, ...names.slice(0, depth));
      const [quota, period] = controllers
        ? [read(folder, 'cpu.cfs_quota_us'), read(folder, 'cpu.cfs_period_us')]
        : read(folder, 'cpu.max').split(' ');
      cpus = Math.min(cpus, limit(Number(quota) / Number(period)));
      bytes = Math.min(bytes, limit(Number(read(folder, controllers ? 'memory.limit_in_bytes' : 'memory.max'))));
    }
  }
  return { cpus: Math.floor(cpus * 1000) / 1000, memoryMb: bytes / 2 ** 20 };
}
