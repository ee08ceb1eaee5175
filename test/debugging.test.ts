/** @module-tag long */
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { hosts, startDriver } from 'shoal';
import { expect, onTestFinished, test } from 'vitest';
import { operators, steps, tasks } from './jobs/debugged.ts';
import { ROOT, startShoal } from './support/command.ts';
import { attachDebugger } from './support/debugger.ts';
import { failureOf, testDriver } from './support/driver.ts';
import { testFolder } from './support/folder.ts';
import { LOCAL_LAUNCHER } from './support/launcher.ts';

const JOB = join(ROOT, 'test/jobs/debugged.ts');
const JOB_URL = pathToFileURL(JOB).href;
const WAITS = /waits for a debugger at (\S+)/;
const lineOf = (text: string) =>
  readFileSync(JOB, 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text));

test.each(['process', 'thread'])(
  'a %s stops at a line of TypeScript, and nothing times out meanwhile',
  async (isolation) => {
    const run = startShoal(['run', JOB, '--isolation', isolation, '--inspect-task', 'add-0']);
    const client = await attachDebugger((await run.says(WAITS))[1]);
    const { callFrameId, functionName } = await client.runToLine(JOB_URL, lineOf('// breakpoint'));
    expect(functionName).toBe('add');
    await run.says(/has outwaited every timeout/);
    const { result } = await client.call('Debugger.evaluateOnCallFrame', { callFrameId, expression: 'own += 100' });
    expect(result.value).toBe(120);
    // The debugger stays attached, and must not keep the job from ending.
    void client.call('Debugger.resume');
    const { code, stdout, stderr } = await run.outcome;
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: '[282,282]\n' });
    expect(stderr).not.toMatch(/total|killed/);
  },
);

/** A driver, and a debugger that attaches to its inspected task. */
async function inspecting(inspectTask: string, options = {}) {
  let announce = (_: string) => {};
  const url = new Promise<string>((resolve) => {
    announce = resolve;
  });
  const warnings: string[] = [];
  const logger = {
    info: (line: string) => WAITS.test(line) && announce(WAITS.exec(line)?.[1] ?? ''),
    warn: (line: string) => warnings.push(line),
  };
  const driver = await startDriver({ inspectTask, logger, ...options });
  onTestFinished(() => driver.close().catch(() => {}));
  return { driver, warnings, attach: async () => attachDebugger(await url) };
}

test('timeouts still fire while the inspected task is not paused', async () => {
  const { driver, attach } = await inspecting('listen-0');
  const spawned = driver.spawn(tasks.listen, { count: 2, operators });
  await (await attach()).call('Runtime.runIfWaitingForDebugger');
  expect(await spawned).toEqual(['TIMEOUT', 'TIMEOUT']);
});

test("a data set's map can be inspected, outlasts a query's timeout, and is killed by the driver's close", async () => {
  const { driver, attach, warnings } = await inspecting('data-set-0', { graceMs: 100 });
  const loading = driver.load(steps, [{ spec: 7 }], { count: 1 });
  const client = await attach();
  await client.call('Runtime.runIfWaitingForDebugger');
  const data = await loading;
  const paused = client.next('Debugger.paused');
  const query = failureOf(data.run(undefined, { timeoutMs: 500 }));
  expect((await paused).callFrames[0].functionName).toBe('map');
  await new Promise((resolve) => AbortSignal.timeout(800).addEventListener('abort', resolve));
  expect((await failureOf(driver.close())).message).toMatch(/was killed, because .* did not return within 100 ms/);
  expect((await query).code).not.toBe('TIMEOUT');
  expect(warnings).toEqual([]);
});

test('an id that no task had is reported with those that some did', async () => {
  const { driver, warnings } = await inspecting('spin');
  await driver.spawn(tasks.spin, { count: 1 });
  await driver.close();
  expect(warnings).toEqual(['there was no task spin to inspect: the job ran spin-0']);
});

test.each(['process', 'thread'] as const)(
  'each %s on another host sends back a profile with lines of the source',
  async (isolation) => {
    const cpuProf = join(testFolder(), 'new');
    const driver = await testDriver({ isolation, cpuProf, runtime: hosts(['n1'], { launcher: [LOCAL_LAUNCHER] }) });
    await driver.spawn(tasks.spin, { count: 2 });
    expect(readdirSync(cpuProf)).toEqual(['evaluator-1.cpuprofile', 'evaluator-2.cpuprofile']);
    for (const name of readdirSync(cpuProf)) {
      const { nodes } = JSON.parse(readFileSync(join(cpuProf, name), 'utf8'));
      const frame = { functionName: 'keepBusy', url: JOB_URL, lineNumber: lineOf('keepBusy') };
      expect(nodes).toContainEqual(expect.objectContaining({ callFrame: expect.objectContaining(frame) }));
    }
  },
);

test('a profile that is lost is reported, and one that cannot be written fails the job', async () => {
  const cpuProf = testFolder();
  mkdirSync(join(cpuProf, 'evaluator-2.cpuprofile'));
  const warnings: string[] = [];
  const driver = await startDriver({ cpuProf, logger: { info() {}, warn: (line) => warnings.push(line) } });
  const [killed] = await driver.allocate({ count: 2 });
  killed.kill();
  expect(await failureOf(driver.close())).toMatchObject({ code: 'WRITE_FAILED' });
  expect(warnings).toContain('evaluator-1 ended without a CPU profile');
  expect(existsSync(join(cpuProf, 'evaluator-2.cpuprofile.partial'))).toBe(false);
});

test.each([{ cpuProf: JOB }, { inspectTask: '' }, { inspectTask: 'a', isolation: 'inline' as const }])(
  '%j is refused',
  async (options) => {
    expect(await failureOf(startDriver(options))).toMatchObject({ code: 'INVALID_ARGUMENT' });
  },
);
