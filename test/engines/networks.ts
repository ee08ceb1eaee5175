// The runtimes that need no engine, on the four hosts of scripts/testbeds/hosts.
import { expect } from 'vitest';
import { TOKEN } from '../support/cluster.ts';
import { type Running, SHOAL, start } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { JOB, type Testbed } from './scenarios.ts';

export const HOSTS: Testbed = {
  flags: ['--hosts', 'n1,n2,n3,n4', '--launcher', 'on'],
  places: ['n1 /', 'n2 /', 'n3 /', 'n4 /'],
  leftovers: async () => '',
};

export function shoalOn(host: string, ...args: string[]): Running {
  return start('on', [host, process.execPath, SHOAL, ...args], { env: { SHOAL_TOKEN: TOKEN } });
}

/** A master on n1, and workers on n2 and n3. Returns the flag that names the master. */
export async function startCluster(port: number, ...workerFlags: string[]): Promise<string> {
  const master = `--master=n1:${port}`;
  await shoalOn('n1', 'master', `--listen=:${port}`, '--state', testFolder()).says(/leads at n1:/);
  const workers = ['n2', 'n3'].map((host) => shoalOn(host, 'worker', master, '--dir', testFolder(), ...workerFlags));
  await Promise.all(workers.map(({ says }) => says(/registered/)));
  return master;
}

/** That cluster runs an allReduce that n4 submits. */
export async function expectClusterToWork(port: number, ...workerFlags: string[]): Promise<void> {
  const master = await startCluster(port, ...workerFlags);
  const submit = ['submit', JOB, master, '--wait', '--cpus=0.1', '--', 'spread', '2', '/'];
  const { code, stdout, stderr } = await shoalOn('n4', ...submit).outcome;
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).places).toEqual(['n2 /', 'n3 /']);
}
