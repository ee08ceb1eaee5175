import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testFolder } from '../support/folder.ts';
import { grantDocumentedRights, KUBERNETES, kubectl } from './kubernetes.ts';
import { expectGrace, expectNothingLeft, runOn } from './scenarios.ts';

async function expectFailure(args, flags, words) {
  const { code, stderr } = await runOn(KUBERNETES, args, ['--nodes=1', ...flags]).outcome;
  expect(stderr).toMatch(words);
  expect(code).toBe(1);
  await expectNothingLeft(KUBERNETES);
}

test('a Pod that fits nowhere, here because of a patch', async () => {
  const patch = join(testFolder({ 'pod.yaml': 'spec:\n  nodeSelector: { pool: none }\n' }), 'pod.yaml');
  const run = runOn(KUBERNETES, ['wait'], ['--pod-patch', patch]);
  await run.says(/Unschedulable: 0\/2 nodes are available: 2 node\(s\) didn't match Pod's node affinity\/selector/);
  run.child.kill('SIGINT');
  expect((await run.outcome).code).toBe(130);
  await expectNothingLeft(KUBERNETES);
});

test('workers that never come', () =>
  expectFailure(['wait'], ['--cpus=500', '--start-timeout=1'], /only 0 of 1 workers are up after 1 s/));

test('an image that cannot be pulled', () =>
  expectFailure(['wait'], ['--image=localhost/missing:1'], /(ErrImagePull|ImagePullBackOff): .*localhost\/missing:1/));

test('an image without Node', () =>
  expectFailure(['wait'], ['--image=localhost/pause:testbed'], /"node": executable file not found/));

test('a namespace that is not there', () =>
  expectFailure(['wait'], ['--namespace=nowhere'], /namespaces "nowhere" not found/));

test('a worker that runs out of memory', () => expectFailure(['hoard'], ['--memory=256'], /Pod shoal-\S+: OOMKilled/));

test('a Job that is deleted under the run', async () => {
  const run = runOn(KUBERNETES, ['wait'], ['--nodes=1']);
  await run.says(/\] waiting/);
  await kubectl('delete', 'jobs', '--all');
  expect(await expectGrace(run)).toMatch(/the master and the driver are lost with Pod \S+: deleted/);
  await expectNothingLeft(KUBERNETES);
});

test('a user with only the documented rights, who may not read nodes, still gets a result', async () => {
  await grantDocumentedRights();
  await kubectl('config', 'set-credentials', 'modest', `--token=${await kubectl('create', 'token', 'default')}`);
  await kubectl('config', 'set-context', 'modest', '--cluster=testbed', '--user=modest');
  const { code, stdout, stderr } = await runOn(KUBERNETES, ['spread', '2', '/'], ['--context=modest', '--quiet'])
    .outcome;
  expect(code, stderr).toBe(0);
  expect(stderr.match(/^shoal: .*/gm)).toEqual([
    expect.stringMatching(/workers get no locations: .*nodes is forbidden/),
  ]);
  expect(JSON.parse(stdout).places).toEqual(['n1 /', 'n2 /']);
  await expectNothingLeft(KUBERNETES);
});

// Last, because the quota stays.
test('a quota', async () => {
  await kubectl('create', 'quota', 'small', '--hard=limits.cpu=100m');
  await kubectl('wait', 'quota/small', '--for=jsonpath={.status.used}');
  await expectFailure(['wait'], [], /FailedCreate: .*exceeded quota: small/);
});
