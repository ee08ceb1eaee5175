/** @module-tag long */
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { startDriver } from 'shoal';
import { expect, test } from 'vitest';
import { tasks } from './jobs/environment.ts';
import { TOKEN, testCluster } from './support/cluster.ts';
import { ROOT, start, startShoal } from './support/command.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';

const JOB = join(ROOT, 'test/jobs/environment.ts');
// From Node 24, readline takes U+2028 for the end of a line.
const SECRET = `hush\u2028${randomUUID()}`;
const FILES = {
  '.env': '# Settings\nFILED="two\nlines"\nSECRET=filed\n',
  'preload.mjs': 'globalThis.preloaded = true;',
};
const FLAGS = [
  '--env',
  'SECRET',
  '--env-file',
  '.env',
  '--node-flag=--import=./preload.mjs',
  '--node-flag=--max-old-space-size=7168',
];
const SEEN = {
  variables: ['own', 'two\nlines', SECRET],
  preloaded: true,
  hasGc: true,
  heapGb: 7,
  passesOnHeapStart: false,
  inArgv: false,
  inDriver: 'two\nlines',
};

test.each([
  ['threads, through a restart', ['--isolation', 'thread', '--restarts', '1', '--', 'die once']],
  [
    'processes on a host that inherits nothing',
    ['--hosts', 'n1', '--launcher', `env -u SECRET -u FILED ${LOCAL_LAUNCHER}`],
  ],
])('variables and flags reach %s', async (_, more) => {
  const options = { cwd: testFolder(FILES), env: { SECRET } };
  const { stdout, stderr } = await startShoal(['run', JOB, ...FLAGS, ...more], options).outcome;
  expect(JSON.parse(stdout || '0'), stderr).toEqual(SEEN);
  expect(stderr).not.toContain(SECRET);
});

test('a submitted job has them too, with its preload from the bundle', async () => {
  const { address, client, addWorker } = await testCluster();
  const cwd = testFolder(FILES);
  const env = { SECRET, SHOAL_MASTER: address, SHOAL_TOKEN: TOKEN };
  const id = (await startShoal(['submit', JOB, ...FLAGS], { cwd, env }).outcome).stdout.trim();
  rmSync(join(cwd, 'preload.mjs'));
  await addWorker();
  expect(await client.result(id)).toEqual(SEEN);
  expect(JSON.stringify(await client.job(id))).not.toContain(SECRET);
});

test("evaluators inherit a program's flags but not its inspector, and memoryMb wins", async () => {
  const program = `
    import { startDriver } from 'shoal';
    import { tasks } from ${JSON.stringify(JOB)};
    for (const isolation of ['process', 'thread']) {
      const driver = await startDriver({ isolation });
      const spawns = [undefined, 2048].map((memoryMb) => driver.spawn(tasks.look, { count: 1, memoryMb }));
      for (const [{ preloaded, heapGb }] of await Promise.all(spawns)) console.log(isolation, preloaded, heapGb);
      await driver.close();
    }`;
  const preload = join(testFolder(FILES), 'preload.mjs');
  const flags = [
    '--max-old-space-size=6144',
    '--import',
    'tsx',
    '--import',
    preload,
    '--inspect=0',
    '--input-type=module',
  ];
  const { stdout, stderr } = await start(process.execPath, [...flags, '-e', program], {
    env: { FORCE_COLOR: '0', TSX_TSCONFIG_PATH: join(testFolder({ 'tsconfig.json': '{}' }), 'tsconfig.json') },
  }).outcome;
  expect(stdout, stderr).toBe('process true 6\nprocess true 2\nthread true 6\nthread true 2\n');
  expect(stderr.match(/Debugger listening/g)).toHaveLength(1);
});

test('inline evaluators have the variables until the driver closes', async () => {
  const driver = await testDriver({ isolation: 'inline', env: { OWN: 'inline' } });
  const [{ variables }] = await driver.spawn(tasks.look, { count: 1 });
  await driver.close();
  expect([variables[0], process.env.OWN]).toEqual(['inline', undefined]);
});

test.each([
  [`KEY=${SECRET}`, /must be an object/],
  [[`KEY=${SECRET}`], /must be an object/],
  [{ [`KEY=${SECRET}`]: '' }, /unlike name 1/],
  [{ KEY: [SECRET] }, /env.KEY must be a string/],
  [{ KEY: `${SECRET}\0` }, /NUL/],
  [{ KEY: SECRET.repeat(4000) }, /within 128000 bytes/],
  [{ SHOAL_TOKEN: SECRET }, /Shoal's own/],
])('a bad env is refused without showing its values (%#)', async (env, problem) => {
  const { code, message } = await failureOf(startDriver({ env: env as never }));
  expect({ code, message }).toEqual({ code: 'INVALID_ARGUMENT', message: expect.stringMatching(problem) });
  expect(message).not.toContain('hush');
});
