/** Times a query that goes to every partition and comes back reduced, whoever runs it. */
import { deepStrictEqual } from 'node:assert';
import mapPartition, { PARTITIONS, WORKLOADS, type WorkloadName } from './shards.js';
import { ALONE, type Method, timeCalls } from './timing.ts';

export interface FanOut {
  name: WorkloadName;
  /** How many callers there are, each waiting for its answer before it asks again. */
  callers: number;
}

export interface FanOutPlan {
  cases: FanOut[];
  method: Method;
}

export type Run = (query: Float64Array) => Promise<unknown>;

export const ALL_PARTITIONS = Array.from({ length: PARTITIONS }, (_, partition) => partition);
const CALLS_IN_TURN = 8;

function runHere(name: WorkloadName, query: Float64Array): unknown {
  return ALL_PARTITIONS.map((partition) => mapPartition({ name, partition, query })).reduce(WORKLOADS[name].reduce);
}

/** For each case, samples of the microseconds from one answer to the next. */
export async function timeFanOuts(
  { cases, method }: FanOutPlan,
  prepare: (name: WorkloadName) => Run | Promise<Run>,
): Promise<number[][]> {
  const timings: number[][] = [];
  for (const [at, { name, callers }] of cases.entries()) {
    const run = await prepare(name);
    const queries = Array.from({ length: callers }, (_, seed) => WORKLOADS[name].query(seed));
    const turns = callers === 1 ? 1 : CALLS_IN_TURN;
    const ask = async (query: Float64Array): Promise<unknown> => {
      for (let turn = 1; turn < turns; turn++) await run(query);
      return run(query);
    };
    const check = (results: unknown): void =>
      deepStrictEqual(
        results,
        queries.map((query) => runHere(name, query)),
      );
    const { samples } = await timeCalls(
      ALONE,
      { call: () => Promise.all(queries.map(ask)), check },
      method,
      name !== cases[at - 1]?.name,
    );
    timings.push(samples.map((micros) => micros / (callers * turns)));
  }
  return timings;
}
