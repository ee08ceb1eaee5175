export * from './arguments.ts';
export * from './deferred.ts';
export type { ThreadCommand, ThreadExit } from './entries/thread-host.ts';
export { entryUrl } from './entry-url.ts';
export {
  define,
  defineTasks,
  refuseNestedJob,
  type Task,
  type TaskAddress,
  type TaskDefinition,
} from './evaluator/definitions.ts';
export { EVICTABLE, onEviction } from './evaluator/eviction.ts';
export * from './evaluator/grace.ts';
export { divertLines, type OutputPiece } from './evaluator/output.ts';
export type * from './evaluator/protocol.ts';
export { defineService, type Service } from './evaluator/services.ts';
export { startLifeline } from './evaluator/start-lifeline.ts';
export { findSkips } from './groups/find-skips.ts';
export type * from './groups/messages.ts';
export * from './interruption.ts';
export { Fifo } from './lanes/fifo.ts';
export { BUNDLE_LAYOUT, importBundled } from './modules/bundled-modules.ts';
export { requireUnchanged, taskModules } from './modules/catalogue.ts';
export { isScript, needsTranspiling } from './modules/file-kinds.ts';
export { importModule, loadedSnapshot } from './modules/import-module.ts';
export { Resolver } from './modules/resolver.ts';
export { originalLine, readSourceMap } from './modules/source-map.ts';
export { COMPILE_TARGET, transpile } from './modules/transpile.ts';
export { hostClock } from './observation/clock.ts';
export * from './observation/reports.ts';
export * from './operators/declare.ts';
export { hasRoot, type OperatorSignature, signaturesOf } from './operators/signature.ts';
export type * from './operators/types.ts';
export { PollingHabit } from './pipes/polling.ts';
export * from './pipes/shared-file.ts';
export { yieldCore } from './pipes/yield-core.ts';
export { combineNamed } from './reducers/combine-values.ts';
export { layoutOf, type Topology } from './topology/layout.ts';
export { Routes } from './topology/routes.ts';
export * from './tuning.ts';
export { copyBytes } from './values/copy-bytes.ts';
export type { NamedReducer, NumericArray } from './values/element-types.ts';
export { encodeValue } from './values/encode-value.ts';
export {
  BORROW,
  type Capture,
  COPY,
  COPY_TO_KEEP,
  FRAME,
  type Payload,
  sizeOf,
  toPayload,
  toValue,
} from './values/payload.ts';
