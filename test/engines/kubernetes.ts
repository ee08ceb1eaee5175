import { execFileSync } from 'node:child_process';
import { output, type Testbed } from './scenarios.ts';

export const kubectl = (...args: string[]): Promise<string> => output('kubectl', ...args);
export const WORKERS = '--selector=app.kubernetes.io/component=worker';

export const KUBERNETES: Testbed = {
  flags: ['--on=kubernetes', '--nodes=2', '--memory=512', '--driver-cpus=0.9', `--image=${process.env.TESTBED_IMAGE}`],
  places: ['n1 /region1/zone1', 'n2 /region1/zone2'],
  leftovers: () => kubectl('get', 'jobs,replicasets,pods,secrets', '--output=name'),
};

/** With no route to the Pods, this host is like a laptop: it reaches only the API server, and no Pod reaches it. */
export function becomeLaptop(): void {
  execFileSync('ip', ['route', 'flush', 'root', '10.78.0.0/16']);
}

/** To the default service account, unless it has them. */
export async function grantDocumentedRights(): Promise<void> {
  if (await kubectl('get', 'roles', '--output=name')) return;
  const roles = {
    objects: ['--verb=create,get,list,watch,delete', '--resource=jobs,replicasets,secrets'],
    pods: ['--verb=get,list,watch', '--resource=pods,events'],
    tunnel: ['--verb=create,get', '--resource=pods/portforward'],
  };
  for (const [role, rights] of Object.entries(roles)) {
    await kubectl('create', 'role', role, ...rights);
    await kubectl('create', 'rolebinding', role, `--role=${role}`, '--serviceaccount=default:default');
  }
}
