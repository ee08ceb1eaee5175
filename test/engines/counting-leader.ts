// Leads under the prefix given, and counts in the store until a write fails.
import { leadWithEtcd } from '../../packages/cluster/src/store/etcd/election.ts';

const { store } = await leadWithEtcd(process.env.ETCD_URLS.split(','), { prefix: process.argv[2], address: 'counter' });
try {
  for (let count = 1; ; count++) {
    await store.write([['count', Buffer.from(String(count))]]);
    console.error(`saved ${count}`);
  }
} catch (error) {
  console.error(`${error.message}.`);
}
