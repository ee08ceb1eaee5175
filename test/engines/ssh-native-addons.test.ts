// Runs inside scripts/testbeds/ssh. The workers are on hosts that cannot see the jobs' folders.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { masterProcess, shoalAt, TOKEN } from '../support/cluster.ts';
import { ROOT, SHOAL, start } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
import { FOREIGN_PACKAGE, linkKoffi, MISMATCH } from '../support/native-packages.ts';
import { jobOf, resultOf, runIn } from './ssh.ts';

/** Its value comes from a shared library in a sibling package, as sharp's does. */
const ADDON = `int napi_create_int32(void *env, int value, void **result), version(void);
  void *napi_register_module_v1(void *env, void *exports) { napi_create_int32(env, version(), &exports); return exports; }`;

function projectWithAddon(version: number): string {
  const project = testFolder({
    'job.ts': jobOf(
      "[version, koffi.load(null).func('int abs(int)')(-7)]",
      "import { version } from 'addon'; import koffi from 'koffi';",
    ),
    'node_modules/addon/package.json':
      '{ "type": "module", "exports": { "import": "./index.js" }, "dependencies": { "library": "1" } }',
    'node_modules/addon/index.js': `import { createRequire } from 'node:module';
      export const version = createRequire(import.meta.url)('./' + 'addon.node');`,
    'node_modules/addon/addon.c': ADDON,
    'node_modules/library/version.c': `int version(void) { return ${version}; }`,
  });
  const compile = (words: string) =>
    execFileSync('cc', ['-shared', '-fPIC', ...words.split(' ')], { cwd: join(project, 'node_modules') });
  compile('-o library/libversion.so library/version.c');
  compile('-o addon/addon.node addon/addon.c -Llibrary -lversion -Wl,-rpath,$ORIGIN/../library');
  linkKoffi(project);
  return project;
}

const foreignProject = () =>
  testFolder({
    'job.ts': jobOf("console.log('started', typeof load)", "import { load } from 'foreign';"),
    ...FOREIGN_PACKAGE,
  });

/** A master here, and a worker that sees Shoal but no other part of the head's /tmp. */
async function startCluster() {
  const { address } = await masterProcess(testFolder());
  const isolate = `mkdir -p /run/shoal && mount --bind "$0" /run/shoal && mount -t tmpfs worker /tmp && cd / && exec "$@"`;
  const worker = ['/run/bin/node', SHOAL.replace(ROOT, '/run/shoal/'), 'worker', '--cpus', '4'];
  const env = { SHOAL_MASTER: address, SHOAL_TOKEN: TOKEN };
  await start('unshare', ['--mount', 'sh', '-c', isolate, ROOT, ...worker], { env }).says(/registered/);
  return (project: string, ...flags: string[]) =>
    shoalAt(address, 'submit', join(project, 'job.ts'), '--wait', '--quiet', ...flags).outcome;
}

test('two jobs use different versions of an addon at once, on a worker that has neither', async () => {
  const submit = await startCluster();
  const jobs = [1, 2].map((version) => resultOf(submit(projectWithAddon(version), '--name', `v${version}`)));
  expect(await Promise.all(jobs)).toEqual([[[1, 7]], [[2, 7]]]);
});

test('the same under --hosts, on bare hosts and on one that shares the disk', async () => {
  const jobs = [1, 2].map((version) => resultOf(runIn(projectWithAddon(version), '--hosts', 'n1,jump', '--', '2')));
  expect(await Promise.all(jobs)).toEqual([1, 2].map((version) => Array(2).fill([version, 7])));
});

test('a platform that does not fit is told, with the remedy, before any task starts', async () => {
  const submit = await startCluster();
  for (const { code, stderr } of [await submit(foreignProject()), await runIn(foreignProject(), '--hosts', 'n2')]) {
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(MISMATCH) });
    expect(stderr).not.toContain('started');
  }
});

test("with --external, a host's own copy is used, also one that exports only to import", async () => {
  const install = `mkdir -p /tmp/packages/foreign && cd /tmp/packages/foreign &&
    echo '{ "name": "foreign", "exports": { "import": "./index.mjs" } }' >package.json &&
    echo 'export const load = () => "the host copy";' >index.mjs`;
  execFileSync('ssh', ['n3', install]);
  const project = testFolder({ 'job.ts': jobOf('load()', "import { load } from 'foreign';"), ...FOREIGN_PACKAGE });
  const flags = ['--hosts', 'n3', '--external', 'foreign', '--env', 'NODE_PATH=/tmp/packages'];
  expect(await resultOf(runIn(project, ...flags))).toEqual(['the host copy']);
});
