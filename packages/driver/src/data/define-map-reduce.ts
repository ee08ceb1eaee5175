import { defineTasks, invalid, type Reducer, reduce, type Task, type TaskAddress } from '@shoal/task';
import type { FromMember, MemberInput, Steps, ToMember } from './protocol.ts';
import type { MapReduce, MapReduceSteps } from './types.ts';

/** Steps have no name, so an evaluator tells those of one module apart by their order. */
const definitionsByModule = new Map<string, number>();

/** Call it at the top level: evaluators import `moduleUrl` to find the steps. */
export function defineMapReduce<P, Data, Q, R>(
  moduleUrl: string,
  steps: MapReduceSteps<P, Data, Q, R>,
): MapReduce<P, Q, R> {
  for (const name of ['load', 'map'] as const) {
    if (typeof steps?.[name] !== 'function') throw invalid(name, 'a function', steps?.[name]);
  }
  // The operator's rules for a reducer and a codec hold here too.
  const { codec } = reduce(steps.reduce as Reducer<R>, { codec: steps.codec });
  const number = (definitionsByModule.get(moduleUrl) ?? 0) + 1;
  definitionsByModule.set(moduleUrl, number);
  const name = `defineMapReduce #${number}`;
  const serve = async (task: Task<ToMember, FromMember>, input: MemberInput): Promise<void> =>
    (await import('./members/serve.ts')).serve(task, steps as Steps, input);
  const task: TaskAddress = defineTasks(moduleUrl, { [name]: serve })[name];
  return Object.freeze({ task, codec }) as MapReduce<P, Q, R>;
}
