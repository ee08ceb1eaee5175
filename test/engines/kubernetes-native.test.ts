import { expect, test } from 'vitest';
import { startShoal } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { linkKoffi, SHARED_MEMORY_JOB } from '../support/native-packages.ts';
import { KUBERNETES } from './kubernetes.ts';
import { expectNothingLeft } from './scenarios.ts';

async function runInPods(cwd: string) {
  const { code, stdout, stderr } = await startShoal(['run', 'job.ts', ...KUBERNETES.flags, '--nodes=1'], { cwd })
    .outcome;
  expect(code, stderr).toBe(0);
  await expectNothingLeft(KUBERNETES);
  return JSON.parse(stdout);
}

test('members in a Pod share memory', async () => {
  expect(await runInPods(testFolder({ 'job.ts': SHARED_MEMORY_JOB }))).toEqual([true, true]);
});

test("a job's native package runs in a Pod", async () => {
  const project = testFolder({
    'job.ts': `import koffi from 'koffi';
      import { defineJob, defineTasks } from 'shoal';
      export const tasks = defineTasks(import.meta.url, { run: () => koffi.load(null).func('int abs(int)')(-7) });
      export default defineJob((driver) => driver.spawn(tasks.run, { count: 1 }));`,
  });
  linkKoffi(project);
  expect(await runInPods(project)).toEqual([7]);
});
