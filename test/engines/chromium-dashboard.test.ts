// With SCREENSHOTS set to a folder, each test leaves pictures there, in light and dark.
import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { shoalAt, testCluster } from '../support/cluster.ts';
import { ROOT } from '../support/command.ts';
import { dashboardOf, runWatched, WATCHED } from '../support/watching.ts';

const { CHROMIUM, SCREENSHOTS } = process.env;
let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: CHROMIUM });
});
afterAll(() => browser.close());

/** A page that must end with no script error, no breach of its policy, and no request that leaves or shows the token. */
async function open({ link, origin, token }: { link: string; origin: string; token: string }): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  const problems: string[] = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('console', (line) => /Content.Security|Trusted/i.test(line.text()) && problems.push(line.text()));
  page.on('request', (request) => {
    const [url] = request.url().split('#');
    if (!url.startsWith(origin) || url.includes(token)) problems.push(url);
  });
  page.on('dialog', (dialog) => dialog.accept());
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(link);
  return page;
}

async function photograph(page: Page, name: string): Promise<void> {
  if (!SCREENSHOTS) return;
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Charts take their colours, and gain some history, at the next polls.
    await page.waitForTimeout(4000);
    await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`), fullPage: true });
  }
}

function cardOf(page: Page, name: string) {
  return page.locator('.group', { has: page.getByRole('heading', { name, exact: true }) });
}

test('it draws trees and rings of every size, and marks the straggler and the stall', async () => {
  const groups = [
    { name: 'train', size: 10, floats: 2 ** 18, slow: 4, delayMs: 300 },
    { name: 'search', size: 9, stuck: 6 },
    { name: 'crowd', size: 300, slow: 123, delayMs: 1500 },
    { name: 'Group1', size: 4, submit: 2 },
  ];
  const page = await open(await dashboardOf(runWatched({ groups, say: 'ready' }, ['--ui'], { STALL_MS: '3000' })));
  await cardOf(page, 'train').locator('[data-shape=ring] .straggler', { hasText: 'train-4' }).waitFor();
  await cardOf(page, 'search').locator('[data-shape=tree] .blocker', { hasText: 'search-6' }).waitFor();
  await cardOf(page, 'crowd').locator('.straggler .name', { hasText: 'crowd-123' }).waitFor();
  expect(await cardOf(page, 'crowd').locator('.member').count()).toBe(300);
  expect(await cardOf(page, 'Group1').locator('.member.empty').count()).toBe(2);
  expect(await page.locator('.chart canvas').count()).toBe(2);
  await photograph(page, 'groups');
  await cardOf(page, 'train')
    .getByRole('button', { name: /weights/ })
    .click();
  await cardOf(page, 'train').locator('[data-shape=chain]').waitFor();
});

test('names and log lines stay text, the token leaves the address, and Kill ends the job', async () => {
  const markup = '<img src=x onerror="document.title=1"><b id=planted>';
  const running = runWatched({ groups: [{ name: markup, size: 2, slow: 0 }], say: markup }, ['--ui']);
  const dashboard = await dashboardOf(running);
  const page = await open(dashboard);
  await cardOf(page, markup).waitFor();
  expect(await page.getByRole('log').locator('span').first().textContent()).toBe(markup);
  expect(await page.locator('main img, #planted').count()).toBe(0);
  expect(page.url()).toBe(`${dashboard.origin}/`);

  const stranger = await open({ ...dashboard, link: dashboard.origin });
  await stranger.getByRole('alert').getByText(/token/).waitFor();
  expect(await stranger.locator('.group, .entry').count()).toBe(0);

  await page.reload();
  await page.getByRole('button', { name: 'Kill' }).click();
  expect((await running.outcome).code).toBe(130);
  await page
    .getByRole('alert')
    .getByText(/has stopped/)
    .waitFor();
});

test('it shows a cluster with its workers and charts, and restarts a job', async () => {
  const { address, client, addWorker } = await testCluster();
  for (const number of [1, 2, 3]) await addWorker({ host: `node${number}`, location: `/dc1/rack${1 + (number >> 1)}` });
  const plan = { groups: [{ name: 'train', size: 4, slow: 2, floats: 2 ** 15 }], say: 'ready' };
  const { id } = await client.submit(join(ROOT, WATCHED), { name: 'model', args: [JSON.stringify(plan)] });
  const page = await open(await dashboardOf(shoalAt(address, 'ui')));
  await page.locator('main .worker', { hasText: 'node3' }).waitFor();
  await page.locator('.chart', { hasText: 'capacity 12' }).locator('canvas').waitFor();
  await photograph(page, 'cluster');

  await page.getByRole('button', { name: /model/ }).click();
  await cardOf(page, 'train').locator('.straggler', { hasText: 'train-2' }).waitFor();
  await page.getByRole('log').getByText('ready').waitFor();
  await photograph(page, 'job');
  await page.getByRole('button', { name: 'Restart' }).click();
  await page.locator('nav .badge.killed').waitFor();
  await page.locator('main > header .badge.running').waitFor();
  const [first, second] = await client.jobs();
  expect([first, second]).toMatchObject([
    { id, state: 'killed' },
    { name: 'model', state: 'running' },
  ]);
  await client.kill(second.id);
});
