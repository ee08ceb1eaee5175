export { hideAllocatorSettings, withAllocatorSettings } from './allocator.ts';
export {
  checkDuration,
  checkInteger,
  checkName,
  checkOptionNames,
  invalid,
  isDetached,
  listNames,
} from './arguments.ts';
export { cgroupLimits } from './cgroups.ts';
export { type Deferred, deferred } from './deferred.ts';
export { entryUrl, requireEntries } from './entry-url.ts';
export { type ErrorCode, messageOf, ShoalError, tryCall } from './errors.ts';
export { Fifo } from './fifo.ts';
export { globalState } from './global-state.ts';
export {
  abortError,
  CALL_OPTIONS,
  type CallOptions,
  checkCallOptions,
  interruptible,
  watchCall,
} from './interruption.ts';
export { jsonLine, oneLineJson } from './json-line.ts';
export { isLinux } from './linux.ts';
export { matchesLocation, normalizeLocation, patternsMatching } from './location.ts';
export { getOrInsert, groupBy } from './maps.ts';
export { afterPauses, heedPauses } from './pauses.ts';
export { Watchdog } from './watchdog.ts';
