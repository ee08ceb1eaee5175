export { type Holding, latestWhole } from './checkpoints/holdings.ts';
export { refusePromise } from './collectives/fold.ts';
export { isInspected, type PauseMessage } from './debugging/inspection.ts';
export type { ThreadCommand, ThreadExit } from './entries/thread-host.ts';
export { classAddresses, defineClasses } from './evaluator/classes.ts';
export { define, defineTasks, type Task, type TaskDefinition } from './evaluator/definitions.ts';
export { EVICTABLE, onEviction } from './evaluator/eviction.ts';
export { closingTimeMs, DEFAULT_GRACE_MS, interruptTimeMs } from './evaluator/grace.ts';
export { HEAP_START_FLAG } from './evaluator/heap-start.ts';
export { refuseNestedJob } from './evaluator/loading.ts';
export { divertLines, type OutputPiece } from './evaluator/output.ts';
export { canLeadProcessGroup } from './evaluator/process-group.ts';
export type {
  AgentNotice,
  DriverMove,
  EvaluatorBoot,
  EvaluatorGreeting,
  Eviction,
  JobBoot,
  LivenessProxyGreeting,
  Probe,
  ToDriver,
  ToEvaluator,
} from './evaluator/protocol.ts';
export { EXIT_CODES, fromLink, type OnLink, toLink } from './evaluator/protocol.ts';
export { defineService, type Service } from './evaluator/services.ts';
export { startLifeline } from './evaluator/start-lifeline.ts';
export { type LongStep, NO_STEP, StepMarker } from './evaluator/step-marker.ts';
export { allOperators, builtInNumber } from './groups/built-in-operators.ts';
export { findSkips } from './groups/find-skips.ts';
export { packMembers } from './groups/member-list.ts';
export type {
  CheckpointReport,
  Departure,
  Fault,
  GroupNotice,
  GroupRequest,
  GroupSpec,
  LinkLoss,
  Progress,
  Rounds,
  SplitChoice,
  Wait,
  WaitingCall,
} from './groups/messages.ts';
export { BUNDLE_LAYOUT, bundledFile, importBundled } from './modules/bundled-modules.ts';
export { requireUnchanged, sourceFiles, type TaskAddress, taskModules } from './modules/catalogue.ts';
export { NAMESPACE_OF } from './modules/commonjs-namespace.ts';
export { missingReexports } from './modules/facades.ts';
export { isScript, needsTranspiling } from './modules/file-kinds.ts';
export { importModule, loadedSnapshot } from './modules/import-module.ts';
export { Resolver } from './modules/resolver.ts';
export { originalLine, readSourceMap } from './modules/source-map.ts';
export { COMPILE_TARGET, transpile } from './modules/transpile.ts';
export { hostClock } from './observation/clock.ts';
export {
  type ActivityReport,
  type ObservationReport,
  type OperatorActivity,
  SPAN,
  SPAN_LENGTH,
  type SpanBatch,
} from './observation/reports.ts';
export {
  allGather,
  allReduce,
  allToAll,
  barrier,
  broadcast,
  channel,
  exclusiveScan,
  gather,
  reduce,
  reduceScatter,
  scan,
  scatter,
  sharedBroadcast,
} from './operators/declare.ts';
export { differenceBetween, hasRoot, type OperatorSignature, signaturesOf } from './operators/signature.ts';
export type {
  AllGather,
  AllReduce,
  AllToAll,
  Barrier,
  Broadcast,
  Channel,
  CollectOptions,
  ExclusiveScan,
  Gather,
  Group,
  GroupSplitOptions,
  Operator,
  OperatorOptions,
  Operators,
  ReceiveOptions,
  Reduce,
  Reducer,
  Reducible,
  RootedCallOptions,
  Scatter,
  ScatterOptions,
  SendOptions,
  SharedBroadcast,
} from './operators/types.ts';
export { combineNamed } from './reducers/combine-values.ts';
export { layoutOf, type Topology } from './topology/layout.ts';
export { Routes } from './topology/routes.ts';
export type { Contact } from './transport/network.ts';
export { checkTuning, DEFAULT_TUNING, type Tuning } from './tuning.ts';
export { copyBytes } from './values/copy-bytes.ts';
export type { NamedReducer, NumericArray } from './values/element-types.ts';
export { decodeValue, encodeValue } from './values/encode-value.ts';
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
