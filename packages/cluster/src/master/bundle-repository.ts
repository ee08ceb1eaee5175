import { ShoalError } from '@shoal/base';
import type { BundleStore } from '@shoal/bundle';
import { LIMITS } from '../limits.ts';
import type { Records } from './records.ts';

const PREFIX = 'bundle/';

/** The master's bundles. With standbys, those of live jobs are in the shared state too, since disks are not shared. */
export class BundleRepository {
  constructor(
    readonly files: BundleStore,
    private readonly records: Records,
    private readonly shared: boolean,
  ) {}

  /** Makes sure that the next leader will find the bundle. */
  async retain(id: string): Promise<void> {
    if (!this.shared && (await this.files.has(id))) return;
    const bytes = await this.read(id);
    const { store } = this.records;
    if (!this.shared || store.get(PREFIX + id)) return;
    const totalBytes = store.entries(PREFIX).reduce((sum, [, { length }]) => sum + length, bytes.length);
    if (totalBytes > LIMITS.sharedBundleBytes) {
      const problem = `the bundles of live jobs may take ${LIMITS.sharedBundleBytes} bytes in etcd`;
      throw new ShoalError('LIMIT_EXCEEDED', problem);
    }
    await store.write([[PREFIX + id, bytes]]);
  }

  async put(id: string, bytes: Uint8Array): Promise<void> {
    this.records.quota.admitFile(bytes.length);
    await this.files.put(id, bytes);
  }

  async read(id: string): Promise<Uint8Array> {
    const local = await this.files.read(id);
    if (local) return local;
    const bytes = this.records.store.get(PREFIX + id);
    if (!bytes) throw new ShoalError('NOT_FOUND', `this master does not have bundle ${id}: submit the job again`);
    await this.files.put(id, bytes);
    return bytes;
  }

  /** Takes the bundles that no live job needs out of the shared state. */
  release(findNeeded: () => ReadonlySet<string>): void {
    if (!this.shared) return;
    const needed = findNeeded();
    this.records.write(this.records.erasing(PREFIX).filter(([key]) => !needed.has(key.slice(PREFIX.length))));
  }
}
