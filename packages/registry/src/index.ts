export { GroupHandle, type GroupState, Registry } from './registry.ts';
export { isLive, type Roster, type Seat } from './roster.ts';
export type * from './types.ts';
export { describeWait, type Edge, WaitGraph, type WaitReport, waitReportMs } from './wait-graph.ts';
