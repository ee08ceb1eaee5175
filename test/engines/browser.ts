// With SCREENSHOTS set to a folder, `audit` leaves pictures there.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import axe from 'axe-core';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { ROOT, startShoal } from '../support/command.ts';
import { testFolder } from '../support/folder.ts';

const { CHROMIUM = '/usr/bin/chromium', SCREENSHOTS } = process.env;
const WCAG_AA = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
export const THEMES = ['dark', 'light'] as const;
export const SCENES = join(ROOT, 'test/jobs/scenes.ts');
let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: CHROMIUM });
});
afterAll(() => browser.close());

export function runScene(args: string[], flags: string[] = [], env: NodeJS.ProcessEnv = {}) {
  return startShoal(['run', SCENES, '--ui', '--isolation', 'thread', ...flags, '--', ...args], { env });
}

/** A file that a scene waits for. */
export function testGate() {
  const path = join(testFolder(), 'gate');
  return { path, open: () => writeFileSync(path, '') };
}

/** A page that must end with no script error, no breach of its policy, and no request that leaves or shows the token. */
export async function open({ link, origin, token }: { link: string; origin: string; token: string }): Promise<Page> {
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

/** Checks the page as it is against WCAG AA, in both themes. */
export async function audit(page: Page, name: string): Promise<void> {
  await page.evaluate(axe.source);
  for (const colorScheme of THEMES) {
    await page.emulateMedia({ colorScheme });
    const { violations, passes } = await page.evaluate(
      (runOnly) => (globalThis as unknown as { axe: typeof axe }).axe.run({ runOnly, preload: false }),
      WCAG_AA,
    );
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(found, `${name}, ${colorScheme}`).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain('color-contrast');
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${colorScheme}.png`), fullPage: true });
  }
}

export function cardOf(page: Page, name: string) {
  return page.getByRole('heading', { name, exact: true }).locator('xpath=ancestor::section[1]');
}

export function buttonOf(page: Page, name: string) {
  return page.getByRole('button', { name, exact: true });
}

/** Resolves once the job's heading and its entry in the list both have this word. */
export async function phaseIs(page: Page, phase: string): Promise<void> {
  for (const place of ['main > header', 'nav [aria-current]']) {
    await page.locator(`${place} .badge`).getByText(phase, { exact: true }).waitFor();
  }
}

export function contactIs(page: Page, word: string): Promise<void> {
  return page.locator('nav > header').getByText(word, { exact: true }).waitFor();
}

export function logHas(page: Page, text: string | RegExp): Promise<void> {
  return page.getByRole('log').getByText(text).first().waitFor();
}

/** Each as "label figure detail". */
export async function tilesOf(page: Page): Promise<string[]> {
  return (await page.locator('.tiles .card').allInnerTexts()).map((text) => text.replace(/\s+/g, ' '));
}

/** Nothing on the page of an ended job may run, wait or have a rate. */
export async function expectAtRest(page: Page): Promise<void> {
  expect(await page.locator('main :is(.running, .waiting, .stalled, .straggler, .blocker, .kill)').count()).toBe(0);
  expect((await page.locator('.tiles, .group > header').allInnerTexts()).join()).not.toMatch(/\/s|Running/);
  expect(await page.locator('.key', { hasNotText: 'peak' }).count()).toBe(0);
}
