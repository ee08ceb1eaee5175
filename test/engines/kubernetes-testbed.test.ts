// What the other Kubernetes tests take for granted about scripts/testbeds/kubernetes.
import { expect, test } from 'vitest';
import { start } from '../support/command.ts';

async function kubectl(...args) {
  const { code, stdout, stderr } = await start('kubectl', args).outcome;
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

function runPod(name, zone, script) {
  const resources = { limits: { memory: '128Mi' } };
  const containers = [{ name, image: process.env.TESTBED_IMAGE, command: ['node', '-e', script], resources }];
  const spec = { containers, nodeSelector: { 'topology.kubernetes.io/zone': zone }, restartPolicy: 'Never' };
  return kubectl('run', name, '--image', process.env.TESTBED_IMAGE, '--overrides', JSON.stringify({ spec }));
}

const waitFor = (name, condition) => kubectl('wait', `pod/${name}`, '--for', condition, '--timeout', '90s');
const field = (name, path) => kubectl('get', 'pod', name, '--output', `jsonpath={${path}}`);

test('Pods in two zones reach each other, and exec and logs work', async () => {
  await runPod('server', 'zone1', "http.createServer((_, reply) => reply.end('hello')).listen(80)");
  await waitFor('server', 'condition=Ready');
  expect(await kubectl('exec', 'server', '--', 'node', '-p', 'process.version')).toBe(process.version);
  const url = `http://${await field('server', '.status.podIP')}`;
  await runPod(
    'client',
    'zone2',
    `(function ask() { fetch('${url}').then((r) => r.text()).then(console.log, ask) })()`,
  );
  await waitFor('client', 'jsonpath={.status.phase}=Succeeded');
  expect(await kubectl('logs', 'client')).toBe('hello');
  expect([await field('server', '.spec.nodeName'), await field('client', '.spec.nodeName')]).toEqual(['n1', 'n2']);
});

test('a memory limit is enforced', async () => {
  await runPod('greedy', 'zone1', 'Buffer.alloc(400e6, 1)');
  await waitFor('greedy', 'jsonpath={.status.phase}=Failed');
  expect(await field('greedy', '..terminated.exitCode')).toBe('137');
});
