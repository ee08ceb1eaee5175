export { BUNDLE_LIMITS, type Bundle, idOf, isBundleId } from './archive.ts';
export { BundleStore, bundleEnvironment } from './bundle-store.ts';
export { checkPlatform, prepareWorkFolder } from './manifest.ts';
export { canRun, currentPlatform, type NativeCode, type Platform, platformMismatch } from './platform.ts';
export { prepareRoot, ROOT_PREFIX, SWEEP_MS, sweepFolders } from './work-folders.ts';
