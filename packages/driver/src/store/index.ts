export { openFileStore } from './file-store.ts';
export type { Change, StateStore } from './state-store.ts';
