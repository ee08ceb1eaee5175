// What the page shows of a job that runs.
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { cable } from '../support/cable.ts';
import { dashboardOf, runWatched } from '../support/watching.ts';
import { audit, buttonOf, cardOf, contactIs, logHas, open, phaseIs, runScene, THEMES, testGate } from './browser.ts';

test('it draws trees and rings of every size, and marks the straggler and the stall', async () => {
  const groups = [
    { name: 'train', size: 10, floats: 2 ** 18, slow: 4, delayMs: 300 },
    { name: 'search', size: 9, stuck: 6 },
    { name: 'crowd', size: 300, slow: 123, delayMs: 1500 },
    { name: 'Group1', size: 4, submit: 2 },
  ];
  const page = await open(await dashboardOf(runWatched({ groups, say: 'ready' }, ['--ui'], { STALL_MS: '3000' })));
  await cardOf(page, 'train').locator('[data-shape=ring] .member', { hasText: 'train-4' }).waitFor();
  await cardOf(page, 'search').locator('.blocker', { hasText: 'search-6' }).waitFor();
  await cardOf(page, 'crowd').locator('.straggler .name', { hasText: 'crowd-123' }).waitFor();
  await phaseIs(page, 'stalled');
  expect(await cardOf(page, 'crowd').locator('.member').count()).toBe(300);
  expect(await cardOf(page, 'Group1').locator('.member.empty').count()).toBe(2);
  expect(await page.locator('.chart canvas').count()).toBe(2);
  await audit(page, 'stalled');
  await cardOf(page, 'train')
    .getByRole('button', { name: /weights/ })
    .click();
  await cardOf(page, 'train').locator('[data-shape=trees]').waitFor();
});

test('names and log lines stay text, and the token leaves the address', async () => {
  const markup = '<img src=x onerror="document.title=1"><b id=planted>';
  const dashboard = await dashboardOf(
    runWatched({ groups: [{ name: markup, size: 2, slow: 0 }], say: markup }, ['--ui']),
  );
  const page = await open(dashboard);
  await cardOf(page, markup).waitFor();
  expect(await page.getByRole('log').locator('span').first().textContent()).toBe(markup);
  expect(await page.locator('main img, #planted').count()).toBe(0);
  await page.waitForURL(`${dashboard.origin}/?job=run-1`);

  const stranger = await open({ ...dashboard, link: dashboard.origin });
  await stranger.getByRole('alert').getByText(/token/).waitFor();
  expect(await stranger.locator('.group, .entry').count()).toBe(0);
});

test.each([
  ['silent', []],
  ['console', []],
  ['silent', ['--restarts', '1']],
  ['console', ['--restarts', '1']],
])('each wait has its own operator, and a %s logger leaves each line in the log once %j', async (LOGGER, flags) => {
  const page = await open(await dashboardOf(runScene(['crossed'], flags, { LOGGER, STALL_MS: '1000' })));
  const banner = cardOf(page, 'pair').locator('.alert');
  await banner.getByText(/pair-0 waiting \d+ s for pair-1 in pair\.loss/).waitFor();
  await banner.getByText(/pair-1 waiting \d+ s for pair-0 in pair\.step/).waitFor();
  await logHas(page, /cycle: pair-0/);
  await buttonOf(page, 'Kill').click();
  await phaseIs(page, 'killed');
  for (const text of ['rank 0 is here', 'cycle: pair-0']) {
    expect(await page.getByRole('log').getByText(text).count(), text).toBe(1);
  }
});

test('long ids, lines, logs and results are readable, and the page says what it leaves out', async () => {
  const gate = testGate();
  const page = await open(await dashboardOf(runScene(['verbose', gate.path])));
  await logHas(page, 'trained');
  const names = cardOf(page, 'train').locator('.name');
  await expect
    .poll(() => names.allTextContents())
    .toEqual([0, 1, 2].map((rank) => expect.stringContaining(`shard-${rank}`)));
  const source = page.getByRole('log').locator('b').last();
  expect(await source.evaluate((cell) => cell.scrollWidth <= cell.clientWidth)).toBe(true);
  await logHas(page, '1,998,000 more characters');
  await page.getByText('The last 1,000 of 3,003 are shown').waitFor();

  await page.getByRole('searchbox').fill('NEEDLE');
  await logHas(page, 'the needle');
  await page.getByText('1 of 3,003 lines matches. Long lines are searched in their first 2,000 characters.').waitFor();
  await page.getByRole('searchbox').fill('');
  await logHas(page, 'line 2999');
  await page.getByText('Members').click();
  await page.getByRole('cell', { name: 'experiment-with-a-long-name-shard-2-of-the-nightly-training-run' }).waitFor();

  gate.open();
  await page.getByText('1,983,618 more characters left out').waitFor();
  const size = () => page.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]);
  const [width, height] = await size();
  expect(width).toBe(1360);
  expect(height).toBeLessThan(2000);
  await page.setViewportSize({ width: 320, height: 800 });
  await expect.poll(async () => (await size())[0]).toBe(320);
  await page.setViewportSize({ width: 1360, height: 900 });
  await audit(page, 'long');
});

/** Presses Tab until the focus is on what `selector` matches, and checks that it shows there. */
async function tabTo(page: Page, selector: string): Promise<void> {
  const focused = page.locator(selector).and(page.locator(':focus'));
  for (let presses = 0; (await focused.count()) === 0; presses++) {
    expect(presses, selector).toBeLessThan(40);
    await page.keyboard.press('Tab');
  }
  const outline = await focused.evaluate(
    (element) => getComputedStyle(element.closest('.chart') ?? element).outlineStyle,
  );
  expect(outline, selector).toBe('solid');
}

test('everything works by keyboard', async () => {
  const plan = {
    groups: [{ name: 'train', size: 9, floats: 2 ** 17, slow: 4, delayMs: 300 }],
    say: 'ready\n'.repeat(40),
  };
  const page = await open(await dashboardOf(runWatched(plan, ['--ui'])));
  const { keyboard } = page;
  await page.locator('.straggler').waitFor();
  await tabTo(page, '.skip');
  await keyboard.press('Enter');
  await keyboard.press('Tab');
  expect(await page.locator(':focus').textContent()).toBe('Restart');

  await tabTo(page, '.operator:has-text("step")');
  await keyboard.press('Space');
  await page.getByRole('button', { name: /step/, pressed: true }).waitFor();
  await tabTo(page, 'summary');
  await keyboard.press('Enter');
  await page.getByRole('cell', { name: 'train-8' }).waitFor();
  await tabTo(page, '[aria-label="Rounds over time"]');
  await keyboard.press('Home');
  const slider = page.locator('input:focus[aria-valuetext$=", 0/s"]');
  const points = Number(await slider.getAttribute('max'));
  // It stays at its time as the chart grows.
  await expect
    .poll(async () => Number(await slider.getAttribute('max')), { timeout: 30_000 })
    .toBeGreaterThan(points + 5);
  expect(await slider.inputValue()).toBe('0');
  await audit(page, 'running');
  await tabTo(page, '[type=search]');
  await keyboard.type('ready');
  await page.getByText(/40 of \d+ lines match/).waitFor();
  await tabTo(page, '[role=log]');
  await keyboard.press('Home');
  await expect.poll(() => page.getByRole('log').evaluate((box) => box.scrollTop), { timeout: 30_000 }).toBe(0);

  await tabTo(page, '.kill');
  await keyboard.press('Enter');
  await phaseIs(page, 'killed');
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await phaseIs(page, 'running');
  await tabTo(page, '.entry:has-text("run-1")');
  await keyboard.press('Enter');
  await phaseIs(page, 'killed');
});

test('drawings and charts, which axe cannot judge, have colours of enough contrast', async () => {
  const page = await open(await dashboardOf(runScene(['count'])));
  const luminanceOf = async (name: string) => {
    const hex = await page.evaluate((name) => getComputedStyle(document.body).getPropertyValue(`--${name}`), name);
    const [red, green, blue] = (hex.match(/\w\w/g) as string[])
      .map((digits) => Number.parseInt(digits, 16) / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  for (const colorScheme of THEMES) {
    await page.emulateMedia({ colorScheme });
    for (const [ink, least] of Object.entries({ quiet: 4.5, accent: 4.5, good: 4.5, warn: 4.5, bad: 4.5, faint: 3 })) {
      for (const ground of ['card', 'page']) {
        const ratio = (await luminanceOf(ink)) / (await luminanceOf(ground));
        expect(Math.max(ratio, 1 / ratio), `${ink} on ${ground}, ${colorScheme}`).toBeGreaterThanOrEqual(least);
      }
    }
  }
});

test('it works through a forwarded port, whatever the clock at that end says, and outlasts a break', async () => {
  const dashboard = await dashboardOf(runScene(['endless']));
  const tunnel = await cable(new URL(dashboard.origin).host);
  const origin = `http://localhost:${tunnel.address.split(':')[1]}`;
  const page = await open({ origin, token: dashboard.token, link: `${origin}/#${dashboard.token}` });
  await page.clock.setFixedTime(Date.now() + 5 * 3_600_000);
  await logHas(page, 'trained');
  tunnel.cut();
  await contactIs(page, 'offline');
  await phaseIs(page, 'unknown');
  await audit(page, 'offline');
  tunnel.mend();
  await phaseIs(page, 'running');
  expect(await page.locator('main > header time').textContent()).toMatch(/ s$/);
  expect(await page.getByRole('log').getByText('trained').count()).toBe(1);
  await buttonOf(page, 'Kill').click();
  await phaseIs(page, 'killed');
});

test('subgroups go under their parent, with recoveries and the latest checkpoint, also at the end', async () => {
  const gate = testGate();
  const page = await open(await dashboardOf(runScene(['heal', gate.path], ['--isolation', 'process'])));
  const namesIn = (place: string) => page.locator(`${place} > .groups > .group > header h3`).allTextContents();
  const check = async () => {
    await page.locator('.group .group .group', { hasText: 'inner' }).waitFor();
    expect(await namesIn('main')).toEqual([expect.stringMatching(/^heal[^/]*$/)]);
    expect((await namesIn('main > .groups > .group')).sort()).toEqual([
      expect.stringMatching(/left$/),
      expect.stringMatching(/right$/),
    ]);
    await page.getByText(/^Checkpoint 3 at .*, 1\.0 MiB$/).waitFor();
    await page.getByText(/^2 recoveries, the latest at .*from checkpoint 2, after heal\S*-3 /).waitFor();
    await page.getByText(/^2 evaluators lost/).waitFor();
  };
  await check();
  await page.getByText(/^2 recoveries/).click();
  await page.getByText(/from the start, after heal\S*-3 /).waitFor();
  await audit(page, 'subgroups');
  gate.open();
  await phaseIs(page, 'succeeded');
  await check();
});
