import { expect, test } from 'vitest';
import { describeNode } from './slurm-worker.ts';

test.each([
  ['core.rack2.n3', 'switch.switch.node', '/core/rack2'],
  ['core.n3.example.org', 'switch.node', '/core'],
  ['n3', 'node', '/'],
  [undefined, undefined, '/'],
])('the topology address %s gives the switches above the node', (address, pattern, location) => {
  expect(describeNode({ SLURM_TOPOLOGY_ADDR: address, SLURM_TOPOLOGY_ADDR_PATTERN: pattern }).location).toBe(location);
});

test.each([
  [{ SLURM_MEM_PER_NODE: '900' }, 900],
  [{ SLURM_MEM_PER_CPU: '100' }, 400],
  // Slurm's way to say all of it, which the worker then measures.
  [{ SLURM_MEM_PER_NODE: '0' }, undefined],
])('a worker offers the memory in %j', (env, memoryMb) => {
  expect(describeNode({ SLURM_CPUS_ON_NODE: '4', ...env })).toMatchObject({ cpus: 4, memoryMb });
});
