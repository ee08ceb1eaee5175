import type { EvaluatorHandle } from './evaluators/evaluator-handle.ts';
import type { Registry } from './groups/registry.ts';

/** A call of `spawn` whose tasks have been submitted. */
export interface Spawned {
  readonly name: string;
  readonly group: number;
  readonly evaluators: readonly EvaluatorHandle[];
  /** By rank. */
  readonly results: readonly Promise<unknown>[];
}

export async function releaseSpawned({ evaluators, group }: Spawned, registry: Registry): Promise<void> {
  await Promise.all(evaluators.map((evaluator) => evaluator.shutDown('its spawn has failed', true)));
  registry.remove(group);
}
