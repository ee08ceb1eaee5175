import { ShoalError } from '@shoal/base';
import type { StateStore } from '@shoal/base/store';
import { encode } from '@shoal/codec';
import { JOB_PREFIX } from './jobs/job-record.ts';

const ETCD_MARK = 'etcd';

/**
 * A folder belongs to masters with etcd or to masters without. One of the other kind would know none of its jobs, and
 * so would delete their logs and bundles, and have the workers kill them.
 */
export function requireSameKind(store: StateStore, folder: string, withEtcd: boolean): void {
  if (withEtcd ? store.entries(JOB_PREFIX).length > 0 : store.get(ETCD_MARK)) {
    const [was, advice] = withEtcd ? ['without', 'leave out'] : ['with', 'give'];
    throw new ShoalError(
      'INVALID_ARGUMENT',
      `${folder} belongs to a master ${was} etcd, whose jobs this one would lose: ${advice} --etcd, or use another folder`,
    );
  }
}

/** Only once etcd has answered, so that a mistake in its options leaves the folder as it was. */
export function markForEtcd(store: StateStore): Promise<void> {
  return store.write([[ETCD_MARK, encode(true)]]);
}
