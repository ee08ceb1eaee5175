// What differs from site to site: kubectl's settings, logins, firewalls, and where the command runs.
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, SHOAL, start, startShoal } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { openOnly, PORTS } from './firewall.ts';
import { grantDocumentedRights, KUBERNETES, kubectl } from './kubernetes.ts';
import { eventually, expectNothingLeft, expectSpread, JOB, output } from './scenarios.ts';

const ONE_NODE = ['run', JOB, ...KUBERNETES.flags, '--nodes=1'];
const KUBERC = `apiVersion: kubectl.config.k8s.io/v1beta1
kind: Preference
defaults: [{ command: delete, options: [{ name: interactive, default: "true" }] }]
`;

test.each(['SIGINT', 'SIGKILL'] as const)('a kuberc that makes delete ask leaves nothing after %s', async (signal) => {
  const env = { HOME: testFolder({ '.kube/kuberc': KUBERC }) };
  const asking = start('kubectl', ['delete', 'configmap/kube-root-ca.crt'], { env });
  asking.child.stdin.end('n\n');
  expect((await asking.outcome).stdout).toContain('Do you want to continue?');

  // So that the head does not end the run by itself.
  const run = startShoal([...ONE_NODE, '--orphan-timeout=600', '--', 'wait'], { env });
  await run.says(/\] waiting/);
  run.child.kill(signal);
  await expectNothingLeft(KUBERNETES);
});

/** Adds a context whose login runs `prompt` once, and then remembers the token. Returns the helper's folder. */
async function addLogin(name, prompt) {
  const token = await kubectl('create', 'token', 'default');
  const apiVersion = 'client.authentication.k8s.io/v1beta1';
  const credential = JSON.stringify({ apiVersion, kind: 'ExecCredential', status: { token } });
  const script = `#!/bin/sh\ncd "$(dirname "$0")"\n[ -e done ] || { ${prompt}; touch done; }\necho '${credential}'`;
  const folder = testFolder({ login: script });
  await kubectl(
    'config',
    'set-credentials',
    name,
    `--exec-command=${folder}/login`,
    `--exec-api-version=${apiVersion}`,
  );
  await kubectl('config', 'set-context', name, '--cluster=testbed', `--user=${name}`);
  await grantDocumentedRights();
  return folder;
}

const DEVICE_LOGIN = `printf 'Open the page and enter code 1234' >&2; until [ -e entered ]; do sleep 0.1; done`;

test('a login that waits for a browser shows its prompt, and the run goes on after it', async () => {
  const folder = await addLogin('device', DEVICE_LOGIN);
  const run = startShoal([...ONE_NODE, '--context=device', '--', 'spread', '1', '/']);
  await run.says(/kubectl: Open the page and enter code 1234/);
  await output('touch', join(folder, 'entered'));
  expect(await run.outcome).toMatchObject({ code: 0 });
});

test('Ctrl-C at such a prompt ends the login too', async () => {
  const folder = await addLogin('abandoned', DEVICE_LOGIN);
  const run = startShoal([...ONE_NODE, '--context=abandoned', '--', 'wait']);
  await run.says(/enter code 1234/);
  run.child.kill('SIGINT');
  expect((await run.outcome).code).toBe(130);
  await eventually(() => output('ps', '-eo', 'args'), expect.not.stringContaining(folder));
});

test('on a terminal, a login can ask for a password', async () => {
  const folder = await addLogin('typed', `printf 'Password: ' >&2; read -r typed; echo "$typed" >typed`);
  const words = [process.execPath, SHOAL, ...ONE_NODE, '--context=typed', '--quiet', '--', 'spread', '1', '/'];
  const run = start('sh', ['-c', 'exec script -qec "$0" /dev/null >&2', words.map((word) => `'${word}'`).join(' ')]);
  await run.says(/Password: /);
  run.child.stdin.write('sesame\n');
  expect(await run.outcome).toMatchObject({ code: 0 });
  expect(readFileSync(join(folder, 'typed'), 'utf8')).toBe('sesame\n');
});

test('the head and the evaluators keep to a range of ports', async () => {
  // The API server's and the kubelets'.
  openOnly(6443, 10250);
  await expectSpread(KUBERNETES, ['--ports', PORTS]);
  await expectNothingLeft(KUBERNETES);
});

test("inside a Pod, the command uses the Pod's account", async () => {
  await grantDocumentedRights();
  const mounts = [ROOT, realpathSync(await output('which', 'kubectl')), await output('which', 'busybox')];
  const targets = [ROOT, '/usr/local/bin/kubectl', '/bin/sh'];
  const container = {
    name: 'command',
    image: process.env.TESTBED_IMAGE,
    command: ['node', SHOAL, ...ONE_NODE, '--quiet', '--', 'spread', '1', '/'],
    // There is no kube-proxy to serve the address that Kubernetes gives.
    env: Object.entries({ HOST: '10.77.0.254', PORT: '6443' }).map(([name, value]) => ({
      name: `KUBERNETES_SERVICE_${name}`,
      value,
    })),
    volumeMounts: targets.map((mountPath, index) => ({ name: `v${index}`, mountPath, readOnly: true })),
  };
  const volumes = mounts.map((path, index) => ({ name: `v${index}`, hostPath: { path } }));
  const overrides = JSON.stringify({ spec: { containers: [container], volumes } });
  await kubectl('run', 'command', `--image=${container.image}`, '--restart=Never', `--overrides=${overrides}`);
  const phase = () => kubectl('get', 'pod/command', '--output=jsonpath={.status.phase}');
  await eventually(phase, expect.stringMatching(/Succeeded|Failed/));
  expect(await kubectl('logs', 'command')).toContain('{"sums":[[0,299999]]');
  expect(await phase()).toBe('Succeeded');
  await kubectl('delete', 'pod/command');
  await expectNothingLeft(KUBERNETES);
});
