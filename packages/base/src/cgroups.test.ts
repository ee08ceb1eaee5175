import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cgroupLimits } from './cgroups.ts';
import { isLinux } from './linux.ts';

const GIB = String(2 ** 30);

test.runIf(isLinux()).each([
  ['none', '', {}, [Infinity, Infinity]],
  ['version 2 without limits', '0::/a', { 'a/cpu.max': 'max 100000', 'a/memory.max': 'max' }, [Infinity, Infinity]],
  ['version 2 in a container', '0::/', { 'cpu.max': '150000 100000', 'memory.max': GIB }, [1.5, 1024]],
  [
    'version 2 with a tighter parent',
    '0::/job/step',
    {
      'job/memory.max': GIB,
      'job/step/memory.max': 'max',
      'job/cpu.max': '50000 100000',
      'job/step/cpu.max': '200000 100000',
    },
    [0.5, 1024],
  ],
  [
    "version 1 under the host's path",
    '4:memory:/docker/1\n3:cpu,cpuacct:/docker/1',
    {
      'memory/memory.limit_in_bytes': GIB,
      'cpu,cpuacct/cpu.cfs_quota_us': '200000',
      'cpu,cpuacct/cpu.cfs_period_us': '100000',
    },
    [2, 1024],
  ],
  [
    'version 1 without a quota',
    '1:cpu:/',
    { 'cpu/cpu.cfs_quota_us': '-1', 'cpu/cpu.cfs_period_us': '100000' },
    [Infinity, Infinity],
  ],
])('cgroups: %s', (_, membership, files, [cpus, memoryMb]) => {
  const root = mkdtempSync(join(tmpdir(), 'shoal-cgroups-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const all = [
    ['proc/self/cgroup', membership],
    ...Object.entries(files).map(([path, text]) => [`sys/fs/cgroup/${path}`, text]),
  ];
  for (const [path, text] of all) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${text}\n`);
  }
  expect(cgroupLimits(root)).toEqual({ cpus, memoryMb });
  vi.stubEnv('SHOAL_NO_LINUX', '1');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(cgroupLimits(root)).toEqual({ cpus: Infinity, memoryMb: Infinity });
});
