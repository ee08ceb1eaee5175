import { DEFAULT_LIMITS, type Limits } from '../limits.ts';
import { ClassRegistry } from './classes.ts';

/** What one codec instance was created with. */
export interface Settings {
  readonly limits: Limits;
  readonly classes: ClassRegistry;
}

export const DEFAULT_SETTINGS: Settings = { limits: { ...DEFAULT_LIMITS }, classes: new ClassRegistry() };
