import { beforeAll, expect, test } from 'vitest';
import { becomeLaptop, KUBERNETES, kubectl, WORKERS } from './kubernetes.ts';
import { eventually, expectGrace, expectNothingLeft, expectSameCentres, output, runOn } from './scenarios.ts';

beforeAll(becomeLaptop);

async function childrenOf({ child }, pattern) {
  const lines = (await output('ps', '--ppid', String(child.pid), '-o', 'pid=,args=')).split('\n');
  return lines.filter((line) => pattern.test(line)).map((line) => Number.parseInt(line, 10));
}

test('k-means gives the same answer when every worker is deleted, since new Pods take over', async () => {
  const { stderr } = await expectSameCentres(KUBERNETES, ['--include=points.csv', '--cpus=0.7'], () =>
    kubectl('delete', 'pods', WORKERS, '--wait=false'),
  );
  expect(stderr).toMatch(/Pod shoal-on-engines-\S+: deleted/);
  await expectNothingLeft(KUBERNETES);
});

test('a run survives its port-forward, shows its token nowhere, and gives a deleted Pod its grace time', async () => {
  const run = runOn(KUBERNETES, ['wait'], ['--nodes=1']);
  await run.says(/\] waiting/);
  const { token } = JSON.parse(atob(await kubectl('get', 'secrets', '--output=jsonpath={..data.boot}')));
  expect(token).toHaveLength(32);
  expect(await kubectl('get', 'jobs,replicasets,pods', '--output=json')).not.toContain(token);
  expect(await output('ps', '-eww', 'e', '-o', 'args')).not.toContain(token);
  const [tunnel] = await childrenOf(run, /port-forward/);
  process.kill(tunnel, 'SIGKILL');
  await kubectl('delete', 'pods', WORKERS, '--wait=false');
  expect(await expectGrace(run)).toMatch(/lost with worker/);
  await expectNothingLeft(KUBERNETES);
});

test('when the whole laptop goes, the cluster cleans up by itself', async () => {
  const run = runOn(KUBERNETES, ['wait'], ['--nodes=1', '--orphan-timeout=5']);
  await run.says(/\] waiting/);
  run.child.kill('SIGSTOP');
  for (const pid of await childrenOf(run, /./)) process.kill(pid, 'SIGKILL');
  run.child.kill('SIGKILL');
  await eventually(KUBERNETES.leftovers, '');
});
