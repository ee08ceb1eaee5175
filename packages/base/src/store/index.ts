export { exists, syncDirectory, unlessMissing } from './file-system.ts';
export { MemoryStore } from './memory-store.ts';
export type { Change, StateStore } from './state-store.ts';
export { CHANGE_PREFIX_BYTES, changeBytes, STORE_LIMITS, StateTable, type StoreLimits } from './state-table.ts';
