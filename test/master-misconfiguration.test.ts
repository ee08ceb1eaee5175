import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startMaster } from 'shoal/cluster';
import { expect, onTestFinished, test } from 'vitest';
import { TOKEN, testClient } from './support/cluster.ts';
import { shoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';

/** Answers every request as a member of that cluster, in which another master leads. */
async function fakeEtcd(clusterId: string) {
  const reply = JSON.stringify({ header: { cluster_id: clusterId }, kvs: [{ value: btoa('another') }] });
  const server = createServer((_, response) => response.end(reply)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a master that etcd has never served leaves its folder as it was', async () => {
  const options = { state: testFolder(), listen: '127.0.0.1:0', token: TOKEN };
  const urls = [await fakeEtcd('1'), await fakeEtcd('2')];
  for (const [etcd, problem] of [
    [{ urls }, 'different etcd clusters'],
    [{ urls: ['127.0.0.1:2379'] }, 'like http://HOST:2379'],
    [{ urls, prefix: '' }, 'the etcd prefix'],
  ] as const) {
    await expect(startMaster({ ...options, etcd })).rejects.toThrow(problem);
  }
  await (await startMaster(options)).close();
});

test('a master without etcd refuses the folder of a standby', async () => {
  const options = { state: testFolder(), listen: '127.0.0.1:0', token: TOKEN };
  await (await startMaster({ ...options, etcd: { urls: [await fakeEtcd('1')] } })).close();
  await expect(startMaster(options)).rejects.toThrow('a master with etcd');
});

test('a master on etcd refuses a folder whose jobs it would lose', async () => {
  const state = testFolder();
  const master = await startMaster({ state, listen: '127.0.0.1:0', token: TOKEN });
  await testClient(master.address).submit('examples/two-groups.ts');
  await master.close();
  const etcd = { urls: [await fakeEtcd('1')] };
  await expect(startMaster({ state, listen: '127.0.0.1:0', token: TOKEN, etcd })).rejects.toThrow('without etcd');
});

test('--etcd-prefix without --etcd is refused', async () => {
  const outcome = await shoal('master', '--state', testFolder(), '--listen', '127.0.0.1:0', '--etcd-prefix', 'a');
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining('needs --etcd') });
});
