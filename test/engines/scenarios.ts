// What must hold on every engine.
import { readFileSync } from 'node:fs';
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
  const ours = /^(srun|salloc|kubectl) |engine-(guard|process)|(evaluator|driver)-process|thread-host/;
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

export function testWatching(testbed: Testbed): void {
  const { places } = testbed;
  const SPREAD = ['spread', String(places.length), '/'];
  const entriesOf = (stderr: string) =>
    stderr
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  const eventsOf = (path: string) => JSON.parse(readFileSync(path, 'utf8')).traceEvents;

  test('--trace has the calls of every node, and --log-format json every line', async () => {
    const trace = join(testFolder(), 'trace.json');
    const { code, stdout, stderr } = await runOn(testbed, SPREAD, ['--trace', trace, '--log-format=json']).outcome;
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).places).toEqual(places);
    expect(entriesOf(stderr).filter(({ source }) => source === 'task')).toEqual(
      places.map(() => expect.objectContaining({ task: expect.stringMatching(/^sum-/), level: 'info' })),
    );
    const events = eventsOf(trace);
    const hostOf = ({ pid }) =>
      events.find((it) => it.pid === pid && it.name === 'process_name').args.name.split(' ')[2];
    const hosts = events.filter(({ ph, name }) => ph === 'X' && name === 'sum').map(hostOf);
    expect(hosts.sort()).toEqual(places.map((place) => place.split(' ')[0]));
  });

  test('--ui shows the wait for the engine, the job and its log, and Restart and Kill work', async () => {
    const run = runOn(testbed, ['wait'], ['--ui', '--log-format=json']);
    const [, origin, token] = await run.says(/Dashboard: (\S+)\/#([\w-]+)/);
    const call = async (method, path) =>
      (await fetch(`${origin}/api/${path}`, { method, headers: { authorization: `Bearer ${token}` } })).json();
    const jobOf = async (id = '') => (await call('GET', id ? `view?job=${id}` : 'view')).job;
    const shows = (job) => expect.poll(jobOf, { timeout: 60_000, interval: 50 }).toMatchObject(job);
    const lines = expect.arrayContaining([expect.objectContaining({ text: 'waiting' })]);
    const running = { phase: 'running', snapshot: { status: { tasks: { running: 1 } } }, log: { lines } };
    await shows({ phase: 'queued', snapshot: { waiting: expect.stringContaining('to start the workers') } });
    await shows(running);

    const first = await jobOf();
    await call('POST', `restart?job=${first.id}`);
    await shows({ ...running, id: expect.not.stringMatching(`^${first.id}$`) });
    expect(await jobOf(first.id)).toMatchObject({ phase: 'killed', snapshot: { status: { tasks: { running: 0 } } } });
    // With no page open, the command need not wait to answer.
    await call('POST', `kill?job=${(await jobOf()).id}`).catch(() => {});
    const { code, stderr } = await run.outcome;
    expect(entriesOf(stderr).filter(({ message }) => message === 'wound down')).toHaveLength(2);
    expect(code).toBe(130);
    await expectNothingLeft(testbed);
  });

  test('a job that fails has its error in the trace and in the JSON log', async () => {
    const trace = join(testFolder(), 'trace.json');
    const { code, stderr } = await runOn(testbed, ['fail'], ['--trace', trace, '--log-format=json']).outcome;
    const message = expect.stringContaining('the task gives up');
    expect(entriesOf(stderr)).toContainEqual(expect.objectContaining({ level: 'error', code: 'TASK_FAILED', message }));
    expect(eventsOf(trace)).toContainEqual(expect.objectContaining({ args: { message } }));
    expect(code).toBe(1);
  });
}

/** Runs an allReduce among all the nodes. */
export async function expectSpread(testbed: Testbed, flags: string[] = [], env?: NodeJS.ProcessEnv): Promise<void> {
  const args = ['run', JOB, ...testbed.flags, ...flags, '--', 'spread', String(testbed.places.length), '/'];
  const { code, stdout, stderr } = await startShoal(args, { env }).outcome;
  expect(code, stderr).toBe(0);
  const { places, sums } = JSON.parse(stdout);
  expect(places).toEqual(testbed.places);
  expect(sums.map(([first]) => first)).toEqual(places.map(() => (places.length * (places.length - 1)) / 2));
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
