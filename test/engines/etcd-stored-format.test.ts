// Runs inside scripts/testbeds/etcd.
import { test } from 'vitest';
import { etcdDump, expectToOpenWhole } from '../support/format-1.ts';

test("a master opens version 0.1.0's etcd log, and runs its live jobs", async () => {
  const urls = process.env.ETCD_URLS.split(',');
  for (const [key, value] of etcdDump()) {
    await fetch(`${urls[0]}/v3/kv/put`, { method: 'POST', body: JSON.stringify({ key: btoa(key), value }) });
  }
  await expectToOpenWhole('etcd-master', { etcd: { urls } });
});
