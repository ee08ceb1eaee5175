export { EngineRun, type EngineRunOptions } from './engine-run.ts';
