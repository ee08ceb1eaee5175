/**
 * A job's code as one file, so that hosts need no shared disk.
 *
 * - The client calls `bundleJob(path)`, prints its `warnings`, and uploads `bytes` unless the master has `id`.
 * - The master keeps a `BundleStore`: `put`, `has`, `read`.
 * - A worker keeps one too. `unpack(id, download)` gives a folder, and the job's driver and evaluators are started
 *   with `bundleEnvironment(folder)` added to their environment.
 * - The driver's process finds the job as `(await importBundled(folder)).default`, or by `loadJob(jobUrl)`. A driver
 *   that runs from the source files can use the same evaluators: a task has the same address either way.
 * - Both call `sweep(idsInUse)` now and then.
 */
export { importBundled } from '@shoal/task';
export { BUNDLE_LIMITS, type Bundle, isBundleId } from './archive.ts';
export { type BundledJob, type BundleOptions, bundleJob } from './bundle-job.ts';
export { BundleStore, bundleEnvironment, type Retention } from './bundle-store.ts';
