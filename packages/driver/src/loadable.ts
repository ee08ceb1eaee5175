import type { DriverCore } from './core.ts';
import type { Driver } from './types.ts';

/** Registered, because a job may import another copy of Shoal than the one that runs it. */
export const LOAD: unique symbol = Symbol.for('shoal.load');

/** A definition that `driver.load` takes. It brings the code that loads it, so the driver needs to know none. */
export interface Loadable {
  [LOAD](driver: Driver, core: DriverCore, ...args: never[]): Promise<unknown>;
}
