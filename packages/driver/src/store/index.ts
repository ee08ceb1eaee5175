export { openFileStore } from './file-store.ts';
export { changeBytes, decodeRecord, encodeRecord, recordBytes } from './log-format.ts';
export { syncDirectory } from './state-directory.ts';
export type { Change, StateStore } from './state-store.ts';
export { STORE_LIMITS, StateTable, type StoreLimits } from './state-table.ts';
