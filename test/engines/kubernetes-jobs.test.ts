import { execFileSync } from 'node:child_process';
import { beforeAll } from 'vitest';
import { becomeLaptop, KUBERNETES } from './kubernetes.ts';
import { testEndings, testJobs } from './scenarios.ts';

beforeAll(() => {
  becomeLaptop();
  execFileSync('kubectl', ['label', 'namespace', 'default', 'pod-security.kubernetes.io/enforce=restricted']);
});
testJobs(KUBERNETES);
testEndings(KUBERNETES);
