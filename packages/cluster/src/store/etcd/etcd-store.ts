import { messageOf, ShoalError } from '@shoal/base';
import { STORE_LIMITS, type StateStore, StateTable } from '@shoal/base/store';
import { ETCD_LIMITS } from '../../limits.ts';
import { decodeRecord, encodeRecord, recordBytes } from '../log-format.ts';
import { LoggedStore } from '../logged-store.ts';
import type { FencedLog } from './fenced-log.ts';
import { type Lease, noLongerLeading } from './lease.ts';

/** The store lasts as long as its lease: a failure of either ends both. */
export async function openEtcdStore(log: FencedLog, lease: Lease): Promise<StateStore> {
  const table = new StateTable({ ...STORE_LIMITS, ...ETCD_LIMITS });
  for (let rest = await log.load(); rest.length > 0; rest = rest.subarray(recordBytes(rest))) {
    const changes = decodeRecord(rest.subarray(0, recordBytes(rest)));
    if (!changes) throw new Error('a record has the wrong checksum');
    table.apply(changes);
  }
  return new LoggedStore(table, {
    failed: lease.lost,
    slackBytes: 4 * 2 ** 20,
    size: () => log.weight,
    append: (records) => log.append(Buffer.concat(records)),
    compact: (entries) => log.replace(encodeRecord(entries)),
    fail: (cause) =>
      lease.end(new ShoalError('STORE_FAILED', `cannot write the state: ${messageOf(cause)}`, { cause })),
    closedError: () => noLongerLeading('it is resigning'),
    close: () => lease.end(noLongerLeading('it resigned')),
  });
}
