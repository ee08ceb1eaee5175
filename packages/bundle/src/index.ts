export { BUNDLE_LIMITS, type Bundle, isBundleId } from './archive.ts';
export { BundleStore, bundleEnvironment } from './bundle-store.ts';
export { prepareRoot, sweepWorkFolders } from './work-folders.ts';
