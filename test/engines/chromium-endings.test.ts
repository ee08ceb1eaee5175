// Each way that a job ends under `shoal run --ui`.
import { expect, test } from 'vitest';
import { SHOAL, start } from '../support/command.ts';
import { expectGone } from '../support/processes.ts';
import { dashboardOf } from '../support/watching.ts';
import {
  audit,
  buttonOf,
  cardOf,
  contactIs,
  expectAtRest,
  logHas,
  open,
  phaseIs,
  runScene,
  SCENES,
  testGate,
  tilesOf,
} from './browser.ts';

/** Opens the page while the scene runs, and then lets it end. */
async function watchToEnd(scene: string, flags: string[] = []) {
  const gate = testGate();
  const running = runScene([scene, gate.path], flags);
  const page = await open(await dashboardOf(running));
  await phaseIs(page, 'running');
  gate.open();
  const outcome = await running.outcome;
  await contactIs(page, 'exited');
  return { page, outcome };
}

test.each([[[]], [['--restarts', '1']]])(
  'without a terminal, a success shows its result, its figures and what to do next %j',
  async (flags) => {
    const { page, outcome } = await watchToEnd('succeed', flags);
    expect(outcome).toMatchObject({ code: 0, stdout: '{"ranks":[0,1,2]}\n' });
    await phaseIs(page, 'succeeded');
    expect(await page.getByRole('region', { name: 'Result' }).textContent()).toBe('{"ranks":[0,1,2]}');
    expect((await tilesOf(page)).slice(0, 3)).toEqual([
      'Evaluators 3 at most',
      'Completed tasks 3 0 failed',
      'Rounds 26 in all',
    ]);
    expect(await page.getByRole('alert').textContent()).toContain('repeat the command');
    expect(await page.title()).toBe('scenes.ts: succeeded · Shoal');
    expect(await buttonOf(page, 'Restart').count()).toBe(0);
    await logHas(page, 'trained');
    await expectAtRest(page);

    const clock = await page.locator('main > header time').textContent();
    await page.clock.setFixedTime(Date.now() + 3_600_000);
    await page.getByRole('searchbox').fill('absent');
    await page.getByText(/0 of the \d+ lines? on this page match/).waitFor();
    expect(await page.locator('main > header time').textContent()).toBe(clock);
    await page.getByRole('searchbox').fill('');
    await audit(page, 'finished');
  },
);

test('a failure shows its code, its stack and the member that failed', async () => {
  const { page, outcome } = await watchToEnd('fail');
  expect(outcome.code).toBe(1);
  await phaseIs(page, 'failed');
  expect(await page.getByRole('region', { name: 'Error' }).textContent()).toMatch(
    /\[TASK_FAILED\].*not finite\n\s+at .*scenes\.ts:\d+/,
  );
  expect(await tilesOf(page)).toContain('Completed tasks 0 1 failed, 2 stopped');
  expect(await cardOf(page, 'train').locator('.lost .name').allTextContents()).toEqual(['train-1']);
  await expectAtRest(page);
  await audit(page, 'failed');
});

test.each([
  ['exit', 3, /DRIVER_FAILED.*exited with code 3/],
  ['uncaught', 1, /TypeError: nobody catches this\n\s+at .*scenes\.ts/],
])('a driver that ends by %s has failed, and the page says how', async (scene, code, error) => {
  const { page, outcome } = await watchToEnd(scene);
  expect(outcome.code).toBe(code);
  await phaseIs(page, 'failed');
  expect(await page.getByRole('region', { name: 'Error' }).textContent()).toMatch(error);
  await expectAtRest(page);
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
] as const)('%s leaves the page saying killed', async (signal, code) => {
  const running = runScene(['endless']);
  const page = await open(await dashboardOf(running));
  await logHas(page, 'trained');
  running.child.kill(signal);
  expect((await running.outcome).code).toBe(code);
  await contactIs(page, 'exited');
  await phaseIs(page, 'killed');
  expect(await tilesOf(page)).toContain('Completed tasks 0 0 failed, 3 stopped');
  // A hollow member is one that waits.
  const { fill, stroke } = await page
    .locator('.member.stopped circle')
    .first()
    .evaluate((circle) => {
      const { fill, stroke } = getComputedStyle(circle);
      return { fill, stroke };
    });
  expect(fill).toBe(stroke);
  await expectAtRest(page);
});

test('a command that is killed outright takes its job along, and the page does not claim that it runs', async () => {
  const running = runScene(['count']);
  const page = await open(await dashboardOf(running));
  const [, pid] = await running.says(/in process (\d+)/);
  await phaseIs(page, 'running');
  running.child.kill('SIGKILL');
  await contactIs(page, 'offline');
  await phaseIs(page, 'unknown');
  await expectGone([Number(pid)]);
});

test('Kill leaves the dashboard up, and Restart then works', async () => {
  const running = runScene(['endless']);
  const page = await open(await dashboardOf(running));
  await logHas(page, 'trained');
  await buttonOf(page, 'Kill').click();
  await phaseIs(page, 'killed');
  await contactIs(page, 'live');
  await expectAtRest(page);
  await audit(page, 'killed');

  await buttonOf(page, 'Restart').click();
  await phaseIs(page, 'running');
  await running.says(/trained.*trained/s);
  await buttonOf(page, 'Kill').click();
  await phaseIs(page, 'killed');
  await page.goto('about:blank');
  expect((await running.outcome).code).toBe(130);
});

test('Kill ends a driver that never yields', async () => {
  const page = await open(await dashboardOf(runScene(['spin'], ['--grace', '0'])));
  await logHas(page, 'spinning');
  await buttonOf(page, 'Kill').click();
  await phaseIs(page, 'killed');
  await logHas(page, /did not close within/);
});

test('Restart ends the old main, and starts with fresh module state and a log of its own', async () => {
  const running = runScene(['count']);
  const page = await open(await dashboardOf(running));
  const [first, pid] = await running.says(/run 1 in process (\d+)/);
  await buttonOf(page, 'Restart').click();
  const [, second] = await running.says(/starts again.*(run \d in process \d+)/s);
  expect(second).toMatch(/^run 1 /);
  await expectGone([Number(pid)]);
  await logHas(page, second);
  expect(await page.getByRole('log').locator('span').allTextContents()).toEqual([second]);
  await page.goBack();
  await phaseIs(page, 'killed');
  await logHas(page, first);
});

test('on a terminal the dashboard outlives the job, and Ctrl-C leaves its exit code', async () => {
  const command = `"${process.execPath}" "${SHOAL}" run "${SCENES}" --ui --quiet --isolation thread -- fail`;
  // `script` gives the command a terminal, and prints what that shows.
  const running = start('sh', ['-c', 'exec script -qec "$0" /dev/null >&2', `exec ${command}`]);
  const page = await open(await dashboardOf(running));
  await running.says(/stays up until Ctrl-C/);
  await phaseIs(page, 'failed');
  await buttonOf(page, 'Restart').click();
  await running.says(/stays up.*stays up/s);
  await page.locator('main > header').getByText('run-2').waitFor();
  await phaseIs(page, 'failed');
  running.child.stdin.write('\x03');
  expect((await running.outcome).code).toBe(1);
  await contactIs(page, 'exited');
});

test('a new run on the same port, in the same tab, shows its own log', async () => {
  const first = runScene(['endless']);
  const dashboard = await dashboardOf(first);
  const page = await open(dashboard);
  await logHas(page, 'trained');
  first.child.kill('SIGINT');
  await first.outcome;
  const { link } = await dashboardOf(runScene(['count'], ['--ui-port', new URL(dashboard.origin).port]));
  await page.goto(link);
  await logHas(page, /^run 1/);
  await phaseIs(page, 'running');
  expect(await page.getByRole('log').locator('span').count()).toBe(1);
  expect(await page.locator('.group, .outcome').count()).toBe(0);
});

test('a job of many short subgroups ends with their parent on the page, and a count of those left out', async () => {
  const { page } = await watchToEnd('splitOften');
  const shown = await page.locator('.group .group').count();
  expect(await page.locator('main > .groups > .group').count()).toBe(1);
  expect(shown).toBeGreaterThanOrEqual(8);
  await page.getByText(`and ${100 - shown} more groups`).waitFor();
  // Each split is a round of the parent.
  expect(await tilesOf(page)).toContain('Rounds 200 in all');
});
