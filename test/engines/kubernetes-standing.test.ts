// deploy/kubernetes, with stand-ins for what the testbed lacks: the image, a volume provisioner and cluster DNS.
import { chmodSync, cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, start, startShoal } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { kubectl } from './kubernetes.ts';
import { eventually } from './scenarios.ts';

const TOKEN = 'a-token-for-this-test-only';

function overlay(folder, masterIp) {
  const container = {
    name: 'shoal',
    image: process.env.TESTBED_IMAGE,
    volumeMounts: [{ name: 'code', mountPath: '/opt/shoal/node_modules/shoal', readOnly: true }],
  };
  const spec = {
    containers: [container],
    volumes: [{ name: 'code', hostPath: { path: ROOT } }],
    hostAliases: masterIp && [{ ip: masterIp, hostnames: ['shoal-master'] }],
  };
  const patch = (kind, name, spec) => ({
    patch: JSON.stringify({ apiVersion: 'apps/v1', kind, metadata: { name }, spec }),
  });
  const patches = [
    patch('StatefulSet', 'shoal-master', { template: { spec: { ...spec, hostAliases: undefined } } }),
    patch('Deployment', 'shoal-worker', { replicas: masterIp ? undefined : 0, template: { spec } }),
  ];
  writeFileSync(join(folder, 'kustomization.yaml'), JSON.stringify({ resources: ['base'], patches }));
  return kubectl('apply', '--kustomize', folder);
}

async function connect() {
  await kubectl('rollout', 'status', 'statefulset/shoal-master', '--timeout=60s');
  const { says } = start('sh', ['-c', 'exec kubectl port-forward service/shoal-master :7470 >&2']);
  const [, master] = await says(/Forwarding from (127\S+)/);
  const shoal = async (...args) => {
    const { code, stdout, stderr } = await startShoal(args, { env: { SHOAL_MASTER: master, SHOAL_TOKEN: TOKEN } })
      .outcome;
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  return shoal;
}

test('the standing cluster runs a job, and still knows it after its master has been replaced', async () => {
  const [folder, disk] = [testFolder(), testFolder()];
  chmodSync(disk, 0o777);
  cpSync(join(ROOT, 'deploy/kubernetes'), join(folder, 'base'), { recursive: true });
  const spec = { capacity: { storage: '10Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: disk } };
  const volume = { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec };
  writeFileSync(join(folder, 'volume.json'), JSON.stringify(volume));
  await kubectl('create', '--filename', join(folder, 'volume.json'));
  await kubectl('create', 'secret', 'generic', 'shoal', `--from-literal=token=${TOKEN}`);
  await overlay(folder, undefined);
  const shoal = await connect();
  await overlay(folder, await kubectl('get', 'pod/shoal-master-0', '--output=jsonpath={.status.podIP}'));

  const offers = async () => (await shoal('workers', '--json')).map(({ host, capacity }) => [host, capacity]).sort();
  await eventually(
    offers,
    ['n1', 'n2'].map((host) => [host, { cpus: 1, memoryMb: 2048 }]),
  );
  expect(await shoal('submit', 'examples/two-groups.ts', '--wait', '--cpus=0.5')).toEqual(Array(4).fill('Hello'));

  await kubectl('delete', 'pod/shoal-master-0');
  await kubectl('wait', 'pod/shoal-master-0', '--for=create', '--timeout=60s');
  await kubectl('wait', 'pod/shoal-master-0', '--for=condition=Ready', '--timeout=60s');
  expect(await (await connect())('jobs', '--json')).toMatchObject([{ name: 'two-groups', state: 'succeeded' }]);
});
