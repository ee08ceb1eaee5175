// Runs inside scripts/testbeds/etcd, and needs Chromium too.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { masterProcess, shoalAt, testClient, workerProcess } from '../support/cluster.ts';
import { testFolder } from '../support/folder.ts';
import { dashboardOf } from '../support/watching.ts';
import { audit, contactIs, expectAtRest, logHas, open, phaseIs, SCENES, testGate, tilesOf } from './browser.ts';

test.each(['SIGKILL', 'SIGSTOP'] as const)('an open page follows a job through a failover after %s', async (signal) => {
  const flags = ['--etcd', process.env.ETCD_URLS, '--etcd-prefix', randomUUID()];
  const leader = await masterProcess(testFolder(), '127.0.0.1:0', ...flags);
  const standby = await masterProcess(testFolder(), '127.0.0.1:0', ...flags);
  const both = `${leader.address},${standby.address}`;
  await workerProcess(both);
  const client = testClient(both);
  const gate = testGate();
  await client.wait((await client.submit(SCENES, { name: 'earlier', args: ['succeed'], isolation: 'thread' })).id);
  await client.submit(SCENES, { name: 'model', args: ['succeed', gate.path], isolation: 'thread' });
  const page = await open(await dashboardOf(shoalAt(both, 'ui')));
  await page.getByRole('link', { name: 'model' }).click();
  await logHas(page, 'trained');

  leader.child.kill(signal);
  await page.locator('nav').getByText(standby.address).waitFor();
  await contactIs(page, 'live');
  await phaseIs(page, 'running');
  await logHas(page, 'has taken over');
  expect(await page.getByRole('log').getByText('trained').count()).toBe(1);
  gate.open();
  await phaseIs(page, 'succeeded');
  expect(await tilesOf(page)).toContain('Rounds 26 in all');
  await expectAtRest(page);

  await page.getByRole('link', { name: 'earlier' }).click();
  await page.getByRole('heading', { name: 'earlier' }).waitFor();
  expect(await tilesOf(page)).toContain('Rounds 26 in all');
  expect(await page.locator('.coverage').textContent()).toMatch(/^This job .* another master took are on its disk/);
  await audit(page, 'failover');
});
