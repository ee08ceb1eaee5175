import { DEFAULT_LIMITS, type Limits } from '../limits.ts';
import { emptyRegistry, type Registry } from './registry.ts';

/** What one codec instance was created with. */
export interface Settings {
  readonly limits: Limits;
  readonly registry: Registry;
  readonly portable: boolean;
}

export const DEFAULT_SETTINGS: Settings = { limits: { ...DEFAULT_LIMITS }, registry: emptyRegistry(), portable: false };
