/** @module-tag long */
// `shoal run --on` as far as it goes without an engine. The rest is in test/engines.
import fs, { readFileSync } from 'node:fs';
import path, { join } from 'node:path';
import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { UNPACK_RUNTIME } from '../packages/bundle/src/runtime-scripts.ts';
import { shoal, start, startShoal } from './support/command.ts';
import { testFolder } from './support/folder.ts';

const JOB = 'examples/two-groups.ts';
const AWKWARD = `a b'c"; $(touch x) \`y\`\n#z: {{&}}`;
const OUTSIDE = { SLURM_JOB_ID: '' };

test('a shell reads the dry run on Slurm back as the same words', async () => {
  const flags = ['--nodes', '3', '--memory', '512', '--constraint', AWKWARD, `--srun-flag=--comment=${AWKWARD}`];
  const { stdout } = await startShoal(['run', JOB, '--on', 'slurm', '--dry-run', ...flags], { env: OUTSIDE }).outcome;
  const echo = await start('sh', ['-c', `printf '%s\\0' ${stdout}`], { cwd: testFolder() }).outcome;
  const words = echo.stdout.split('\0');
  const given = [`--constraint=${AWKWARD}`, '--mem=512', `--comment=${AWKWARD}`];
  expect(words.slice(0, 5)).toEqual(['srun', '--cpu-bind=none', ...given]);
  expect(words).toContain('--nodes=3');
});

test('the dry run on Kubernetes needs no kubectl, keeps text as text, and shows no secret', async () => {
  const flags = ['--nodes', '3', '--cpus', '0.5', '--image', AWKWARD, '--env', 'KEY=hush'];
  const { stdout } = await startShoal(['run', JOB, '--on', 'kubernetes', '--dry-run', ...flags], { env: { PATH: '' } })
    .outcome;
  const [job, secret, workers] = JSON.parse(stdout).items;
  expect([job.kind, secret.data.boot, workers.spec.replicas]).toEqual(['Job', '(the token)', 3]);
  const size = { cpu: '500m', memory: '1024Mi' };
  expect(workers.spec.template.spec).toMatchObject({
    automountServiceAccountToken: false,
    containers: [{ image: AWKWARD, resources: { requests: size, limits: size } }],
  });
  expect(stdout).not.toContain('hush');
});

test.each([
  ['slurm', 'srun'],
  ['kubernetes', 'kubectl'],
])('on %s, a missing %s is named', async (engine, tool) => {
  const { code, stderr } = await startShoal(['run', JOB, '--on', engine], { env: { PATH: testFolder() } }).outcome;
  expect(stderr).toContain(`[ENGINE_FAILED]: ${tool} is not on PATH`);
  expect(code).toBe(1);
});

test("under --log-format json, an engine's words and the command's error are JSON too", async () => {
  const folder = testFolder({ srun: '#!/bin/sh\necho "srun: error: no such partition" >&2; exit 1' });
  const env = { ...OUTSIDE, PATH: `${folder}:${process.env.PATH}` };
  const { stderr } = await startShoal(['run', JOB, '--on', 'slurm', '--log-format', 'json'], { env }).outcome;
  expect(JSON.parse(`[${stderr.trim().split('\n')}]`)).toMatchObject([
    { level: 'warn', source: 'shoal', message: 'srun: error: no such partition' },
    { level: 'error', code: 'ENGINE_FAILED' },
  ]);
});

test.each([
  [['--on', 'slurm', '--ports', '80'], 'a range such as'],
  [['--nodes', '2'], '--nodes needs --on'],
  [['--on', 'slurm', '--image', 'node'], '--image needs --on kubernetes'],
  [['--on', 'slurm', '--nodes', '0'], 'from 1 to 10000'],
  [['--on', 'slurm', '--srun-flag', 'reboot'], 'a flag with its value'],
])('%j is bad usage', async (flags, message) => {
  const { code, stderr } = await shoal('run', JOB, ...flags);
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});

test('what goes to the Pods fits in a Secret, and loads with nothing installed', async () => {
  const script = `#!/bin/sh
case $1 in
  config) echo {} ;;
  create) tee "$0.input" | grep -c backoffLimit || { echo 'no Secrets here' >&2; exit 1; } ;;
  delete) echo "$@" >"$0.deleted" ;;
esac`;
  const folder = testFolder({ kubectl: script });
  const env = { PATH: `${folder}:${process.env.PATH}` };
  const { stderr } = await startShoal(['run', JOB, '--on', 'kubernetes'], { env }).outcome;
  expect(stderr).toContain('kubectl failed: no Secrets here');
  expect(readFileSync(join(folder, 'kubectl.deleted'), 'utf8')).toContain('job/shoal-two-groups-');

  const archive = Buffer.from(JSON.parse(readFileSync(join(folder, 'kubectl.input'), 'utf8')).data.archive, 'base64');
  expect(archive.length).toBeLessThan(1_000_000);
  const load = `const { startMaster } = await import('./cluster.js');
    await (await startMaster({ state: 'state', listen: '127.0.0.1:0' })).close();`;
  const cwd = testFolder();
  new Function('fs', 'path', 'zlib', `return ${UNPACK_RUNTIME}`)(fs, path, zlib)(archive, cwd);
  const loaded = await start(process.execPath, ['--input-type=module', '-e', load], { cwd, env: { NODE_PATH: '' } })
    .outcome;
  expect(loaded.code, loaded.stderr).toBe(0);
});
