import { checkName, invalid } from '@shoal/base';
import type { Driver, LoadContext } from '@shoal/driver';
import { LOAD } from '@shoal/driver';
import { define, type Reducer, reduce, type Task } from '@shoal/task';
import type { Partition } from './placement/assign-partitions.ts';
import type { FromMember, MemberInput, Steps, ToMember } from './protocol.ts';
import type { LoadOptions, MapReduce, MapReduceSteps } from './types.ts';

/**
 * Call it at the top level: evaluators import `moduleUrl` to find the steps. Only definitions that one call in a loop
 * makes need a `name`.
 */
export function defineMapReduce<P, Data, Q, R>(
  moduleUrl: string,
  steps: MapReduceSteps<P, Data, Q, R> & { readonly name?: string },
): MapReduce<P, Q, R> {
  for (const name of ['load', 'map'] as const) {
    if (typeof steps?.[name] !== 'function') throw invalid(name, 'a function', steps?.[name]);
  }
  // The operator's rules for a reducer and a codec hold here too.
  const { codec } = reduce<R>(steps.reduce as Reducer<R>, { codec: steps.codec });
  if (steps.name !== undefined) checkName('name', steps.name);
  const name = steps.name === undefined ? 'defineMapReduce' : `defineMapReduce ${steps.name}`;
  const serve = async (task: Task, input: unknown): Promise<void> =>
    (await import('./executor/serve.ts')).serve(
      task as Task<ToMember, FromMember>,
      steps as Steps,
      input as MemberInput,
    );
  const parts = [steps.load, steps.map, steps.reduce];
  const [task] = define(moduleUrl, [{ name, run: serve, parts }], defineMapReduce);
  const definition = Object.freeze({
    task,
    codec,
    [LOAD]: async (
      driver: Driver,
      context: LoadContext,
      partitions: readonly Partition<P>[],
      options?: LoadOptions,
    ): Promise<unknown> =>
      (await import('./coordinator/data-set.ts')).loadDataSet(driver, context, definition, partitions, options),
  }) as unknown as MapReduce<P, Q, R>;
  return definition;
}
