// What must hold on every engine.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, type Running, start, startShoal } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';

export const JOB = join(ROOT, 'test/jobs/on-engines.ts');
export const AWKWARD = `a b'c"; $(HOME) \${HOME} \`y\` %j\n#z: {{&}} é`;

export interface Testbed {
  /** What follows `shoal run JOB`. */
  readonly flags: readonly string[];
  /** `HOST LOCATION` of each worker, in order. */
  readonly places: readonly string[];
  /** What the engine holds of any run. */
  leftovers(): Promise<string>;
}

export async function output(command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await start(command, args).outcome;
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

export function runOn({ flags }: Testbed, args: string[], more: string[] = [], cwd?: string): Running {
  return startShoal(['run', JOB, ...flags, ...more, '--', ...args], { cwd });
}

export async function eventually(probe: () => Promise<unknown>, expected: unknown): Promise<void> {
  await expect.poll(probe, { timeout: 60_000, interval: 300 }).toEqual(expected);
}

/** Neither in the engine nor among the processes of the testbed, which has a process table of its own. */
export async function expectNothingLeft({ leftovers }: Testbed): Promise<void> {
  await eventually(leftovers, '');
  const ours = /^(srun|kubectl) |engine-(guard|process)|(evaluator|driver)-process|thread-host/;
  await eventually(async () => (await output('ps', '-eo', 'args')).split('\n').filter((line) => ours.test(line)), []);
}

export function testJobs(testbed: Testbed): void {
  test('the two-group job runs unchanged', async () => {
    const { code, stdout, stderr } = await startShoal(['run', 'examples/two-groups.ts', '--quiet', ...testbed.flags])
      .outcome;
    expect({ code, stdout, stderr }).toEqual({ code: 0, stdout: '["Hello","Hello","Hello","Hello"]\n', stderr: '' });
    await expectNothingLeft(testbed);
  });

  test('an allReduce crosses the nodes, a location is honoured, logs come back and text stays text', async () => {
    const { places } = testbed;
    const [count, location] = [places.length, places[places.length - 1].split(' ')[1]];
    const run = runOn(testbed, ['spread', String(count), location, AWKWARD], ['--env', `TEXT=${AWKWARD}`]);
    const { code, stdout, stderr } = await run.outcome;
    expect(code, stderr).toBe(0);
    const ranks = (count * (count - 1)) / 2;
    expect(JSON.parse(stdout)).toEqual({
      sums: places.map(() => [ranks, 299_999 * count + ranks]),
      places,
      placed: [location, location],
      texts: [AWKWARD, AWKWARD],
    });
    expect(stderr.match(/^\[sum-\d\] rank \d has its sums$/gm)).toHaveLength(count);
  });
}

export function testEndings(testbed: Testbed): void {
  test('a job that fails exits with 1 and leaves nothing', async () => {
    const { code, stdout, stderr } = await runOn(testbed, ['fail']).outcome;
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toMatch(/the task gives up\n.*on-engines\.ts:\d+/);
    await expectNothingLeft(testbed);
  });

  test('Ctrl-C lets tasks wind down, exits with 130 and leaves nothing', async () => {
    const run = runOn(testbed, ['wait']);
    await run.says(/\] waiting/);
    expect(await testbed.leftovers()).toContain('shoal-on-engines-');
    run.child.kill('SIGINT');
    const { code, stderr } = await run.outcome;
    expect(stderr).toContain('wound down');
    expect(code).toBe(130);
    await expectNothingLeft(testbed);
  });

  test('SIGKILL leaves nothing', async () => {
    const run = runOn(testbed, ['wait']);
    await run.says(/\] waiting/);
    run.child.kill('SIGKILL');
    await expectNothingLeft(testbed);
  });
}

/** After the engine has sent SIGTERM to a job that waits. What the task returns then must not count. */
export async function expectGrace(run: Running): Promise<string> {
  const { code, stdout, stderr } = await run.outcome;
  expect(stderr).toContain('wound down');
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  return stderr;
}

/** Has `lose` take a host away in the middle of k-means. Resolves with stderr, and the hosts of the last round. */
export async function expectSameCentres(
  testbed: Testbed,
  more: string[],
  lose: (host: string, run: Running) => Promise<unknown>,
): Promise<{ lost: string; hosts: string[]; stderr: string }> {
  const rows = Array.from({ length: 3000 }, (_, index) => `${Math.sin(index) * index},${Math.cos(index * index)}`);
  const cwd = testFolder({ 'points.csv': `x,y\n${rows.join('\n')}\n` });
  const args = ['points.csv', '4'];
  const expected = await startShoal(['run', join(ROOT, 'examples/k-means.ts'), '--', ...args], { cwd }).outcome;
  expect(JSON.parse(expected.stdout)).toHaveLength(4);

  const run = runOn(testbed, ['k-means', ...args], more, cwd);
  const [, lost] = await run.says(/round 1 ran on (\w+) and/);
  await lose(lost, run);
  const { code, stdout, stderr } = await run.outcome;
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: expected.stdout });
  const [, round, ...hosts] = [...stderr.matchAll(/round (\d+) ran on (\w+) and (\w+)/g)].at(-1) ?? [];
  expect(Number(round), stderr).toBeGreaterThan(1);
  return { lost, hosts, stderr };
}
