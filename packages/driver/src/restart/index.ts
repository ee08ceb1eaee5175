export { Launcher } from '../launch/launcher.ts';
export * from '../runtimes/runtime.ts';
export { Keeper, type KeeperOptions } from './keeper.ts';
export type * from './keeper-protocol.ts';
export { startDriverProcess } from './start-driver-process.ts';
export { supervise } from './supervisor.ts';
