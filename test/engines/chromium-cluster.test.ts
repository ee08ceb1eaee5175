// The page of `shoal ui`.
import { runJob } from 'shoal';
import { cluster } from 'shoal/cluster';
import { expect, onTestFinished, test, vi } from 'vitest';
import scenes from '../jobs/scenes.ts';
import { logSays, masterProcess, shoalAt, TOKEN, testClient, testCluster, workerProcess } from '../support/cluster.ts';
import { startShoal } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';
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
  SCENES,
  testGate,
  tilesOf,
} from './browser.ts';

const HOUR_MS = 3_600_000;
const FIGURES = ['Evaluators 3 at most', 'Completed tasks 3 0 failed', 'Rounds 26 in all'];

function submit(client, name: string, ...args: string[]) {
  return client.submit(SCENES, { name, args, isolation: 'thread' });
}

async function openCluster(address: string, job?: string) {
  const page = await open(await dashboardOf(shoalAt(address, 'ui')));
  if (job) await page.getByRole('link', { name: job }).click();
  return page;
}

test('a job that ends while its page is open shows its result and its final figures', async () => {
  const { address, client, addWorker } = await testCluster();
  await addWorker();
  const gate = testGate();
  await submit(client, 'model', 'succeed', gate.path);
  const page = await openCluster(address, 'model');
  await cardOf(page, 'train').locator('.badge.running').waitFor();
  gate.open();
  await phaseIs(page, 'succeeded');
  expect(await page.getByRole('region', { name: 'Result' }).textContent()).toBe('{"ranks":[0,1,2]}');
  expect((await tilesOf(page)).slice(0, 3)).toEqual(FIGURES);
  await expectAtRest(page);
});

test('jobs that nobody watched show how they ended, also under a later master', async () => {
  const { address, client, addWorker, restartMaster } = await testCluster();
  await addWorker();
  for (const scene of ['succeed', 'fail', 'exit']) await client.wait((await submit(client, `to-${scene}`, scene)).id);
  await submit(client, 'to-kill', 'endless');
  await logSays(client, 'to-kill', /trained/);
  await client.kill('to-kill');
  const runtime = cluster({ master: address, token: TOKEN, name: 'to-close' });
  const logger = { info() {}, warn() {} };
  await runJob(scenes, { runtime, address: '127.0.0.1', args: ['succeed'], isolation: 'thread', logger });
  await restartMaster();

  const page = await openCluster(address);
  const show = async (name: string, phase: string) => {
    await page.getByRole('link', { name }).click();
    await page.getByRole('heading', { name }).waitFor();
    await phaseIs(page, phase);
    await expectAtRest(page);
    return page.locator('.outcome').innerText();
  };
  expect(await show('to-succeed', 'succeeded')).toContain('{"ranks":[0,1,2]}');
  expect((await tilesOf(page)).slice(0, 3)).toEqual(FIGURES);
  expect(await show('to-close', 'closed')).toContain('its result or error stayed there');
  expect((await tilesOf(page)).slice(0, 3)).toEqual(FIGURES);
  expect(await show('to-kill', 'killed')).toContain('was killed by admin');
  expect(await tilesOf(page)).toContain('Completed tasks 0 0 failed, 3 stopped');
  expect(await show('to-exit', 'failed')).toMatch(/DRIVER_FAILED.*code 3.*left no figures/s);
  expect(await show('to-fail', 'failed')).toMatch(/\[TASK_FAILED\].*not finite\n\s+at .*scenes\.ts:\d+/);
  expect(await tilesOf(page)).toContain('Completed tasks 0 1 failed, 2 stopped');
  await audit(page, 'cluster-failed');
});

test('the address holds the job through Reload, Back and Restart', async () => {
  const { address, client, addWorker } = await testCluster();
  await addWorker();
  const { id } = await submit(client, 'model', 'count');
  const page = await openCluster(address, 'model');
  const heading = page.locator('main > header');
  await heading.getByText(id).waitFor();
  expect(new URL(page.url()).search).toBe(`?job=${id}`);
  await page.reload();
  await heading.getByText(id).waitFor();

  await buttonOf(page, 'Restart').click();
  await page.waitForURL((url) => !url.search.includes(id));
  await phaseIs(page, 'running');
  await heading.getByText((await client.job('model')).id).waitFor();
  await page.goBack();
  await phaseIs(page, 'killed');
  await page.goBack();
  await heading.getByText('Cluster').waitFor();
  await page.goto(new URL('/?job=absent', page.url()).href);
  await page.getByText('There is no job absent').waitFor();
  await client.kill('model');
});

test('a queued job, one that waits for cpus, a lost worker and a paused master are each plain to see', async () => {
  const master = await masterProcess(testFolder());
  const client = testClient(master.address);
  await submit(client, 'first', 'endless');
  const page = await openCluster(master.address, 'first');
  await phaseIs(page, 'queued');
  const worker = await workerProcess(master.address);
  await logHas(page, 'trained');
  await submit(client, 'second', 'endless');
  await page.getByRole('link', { name: 'second' }).click();
  await phaseIs(page, 'waiting');
  await page.locator('main > .notice', { hasText: /waiting for .*cpu/ }).waitFor();
  await audit(page, 'waiting');

  master.child.kill('SIGSTOP');
  // The page's own deadline comes before that of the link to the master, which is 10 s.
  await contactIs(page, 'no answer');
  await phaseIs(page, 'unknown');
  await page.getByRole('alert').getByText('The master does not answer').waitFor();
  master.child.kill('SIGCONT');
  await contactIs(page, 'live');

  worker.child.kill('SIGKILL');
  const notice = page.getByText(new RegExp(`Worker ${worker.id} .*was lost at .*with 5 processes`));
  await notice.waitFor();
  await phaseIs(page, 'failed');
  await page.reload();
  await notice.waitFor();
  await audit(page, 'lost-worker');
  await buttonOf(page, 'Dismiss').click();
  await notice.waitFor({ state: 'detached' });
});

test("another user's job has no buttons, and says why", async () => {
  const secret = 'the secret of a user';
  const { address } = await testCluster({ credentials: { alice: secret, bob: secret } });
  await submit(testClient(address, `alice:${secret}`), 'hers', 'count');
  await submit(testClient(address, `bob:${secret}`), 'his', 'count');
  const ui = startShoal(['ui', '--master', address], { env: { SHOAL_TOKEN: `bob:${secret}` } });
  const page = await open(await dashboardOf(ui));
  await page.getByRole('link', { name: 'hers' }).click();
  await page.getByText('This job belongs to alice').waitFor();
  expect(await page.locator('main :is(button, input, .alert)').count()).toBe(0);
  await page.getByRole('link', { name: 'his' }).click();
  await buttonOf(page, 'Kill').click();
  await phaseIs(page, 'killed');
  ui.child.kill('SIGINT');
  await page.getByRole('alert').getByText('shoal ui has exited').waitFor();
});

test('the charts show three days of what the master has recorded', async () => {
  const now = Date.now();
  // The master is in this process, and lives through 80 hours in which a worker joins every day.
  vi.useFakeTimers({ toFake: ['Date'], now: now - 80 * HOUR_MS, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const { address, client, addWorker } = await testCluster();
  for (let hour = 0; hour < 80; hour++) {
    vi.setSystemTime(now - (80 - hour) * HOUR_MS + 2000);
    if (hour % 24 === 0) await addWorker({ host: `node${hour / 24}`, location: '/dc1/rack1', memoryMb: 4096 });
    if (hour === 30) await logSays(client, (await submit(client, 'model', 'endless')).id, /trained/);
    if (hour === 60) await client.kill('model');
    await client.metrics();
  }
  vi.useRealTimers();

  const page = await openCluster(address);
  await page.locator('main .worker', { hasText: 'node3' }).waitFor();
  await buttonOf(page, '3 days').click();
  const slider = page.getByRole('slider', { name: 'Cpus over time' });
  // A point an hour. One is missing if the hour turns just now.
  await slider.and(page.locator('[max="71"], [max="70"]')).waitFor();
  await audit(page, 'cluster');
  const readings = [];
  for (const point of [0, 30, 55, 70]) {
    await slider.fill(String(point));
    readings.push(await slider.getAttribute('aria-valuetext'));
  }
  expect(readings.map((text) => text.replace(/.*?, /, ''))).toEqual([
    'reserved 0, capacity 4',
    'reserved 3, capacity 8',
    'reserved 0, capacity 12',
    'reserved 0, capacity 16',
  ]);
  expect(readings[0]).toMatch(/^[A-Z][a-z]+ \d+ \d\d:/);
});
