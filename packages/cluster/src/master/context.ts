import type { BundleStore } from '@shoal/bundle';
import type { JobLogs } from './job-logs.ts';
import type { MasterSettings } from './options.ts';

/** What a master has whether it leads or not. */
export interface MasterContext {
  readonly settings: MasterSettings;
  readonly folder: string;
  readonly address: string;
  readonly exposed: boolean;
  readonly logs: JobLogs;
  readonly bundleFiles: BundleStore;
}
