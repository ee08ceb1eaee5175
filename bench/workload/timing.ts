/** The one way in which calls are timed. peers/timing.py follows it step for step. */
import type { Cell } from './cell.ts';
import { inputOf, inputSize, restore, type Value, verify } from './values.ts';

export interface Method {
  /** The warm-up of a launch's first cell, which must be long enough for a JIT. */
  firstWarmUpMs: number;
  warmUpMs: number;
  sampleMs: number;
  samples: number;
  /** Slow calls get as many samples as fit in this time, and at least one. */
  budgetMs: number;
  /** Batches have no barriers: members start at one instant, which needs them all on one machine's clock. */
  fromCommonStart?: boolean;
}

/** What a launch is asked to do. It answers with one line of JSON: a `Timing`, or null, for each cell. */
export interface Plan {
  members: number;
  cells: Cell[];
  method: Method;
  acrossHosts: boolean;
  /** By rank. Default: n1, n2 and so on, with no locations. */
  hosts?: string[];
  locations?: string[];
}

export interface Timing {
  /** Microseconds a call. */
  samples: number[];
  /** What the contender chose, where it had a choice. */
  choice?: string;
}

export type Call = () => Promise<unknown>;

export interface Team {
  barrier(): Promise<unknown>;
  /** The largest of the members' numbers, so that all of them take the same decisions. */
  largest(value: number): Promise<number>;
  /** Set where batches have a common start. */
  leadMs?: number;
}

export interface Member extends Team {
  rank: number;
  /** Undefined if the contender has no such call. `output` is an array, other than the input, that the call fills. */
  prepare(cell: Cell, input: Value): { call: Call; output?: Float32Array } | undefined;
}

export const ALONE: Team = { barrier: async () => {}, largest: async (value) => value };

/** The machine's monotonic clock, in milliseconds. */
const now = (): number => Number(process.hrtime.bigint()) / 1e6;

/** How far ahead a common start must lie for every member to hear of it in time. The first rounds open the links. */
export async function measureLead(team: Team): Promise<number> {
  for (let round = 0; round < 2; round++) await team.largest(0);
  const latest = await team.largest(now());
  return 1.5 * (await team.largest(now() - latest)) + 20;
}

async function timeBatch(team: Team, call: Call, calls: number): Promise<{ ms: number; result: unknown }> {
  let result: unknown;
  const { leadMs } = team;
  if (leadMs === undefined) await team.barrier();
  const start = leadMs === undefined ? now() : (await team.largest(now())) + leadMs;
  if (leadMs !== undefined) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, start - now());
  for (let i = 0; i < calls; i++) result = await call();
  if (leadMs === undefined) await team.barrier();
  return { ms: await team.largest(now() - start), result };
}

export interface Trial {
  call: Call;
  reset?(): void;
  check(result: unknown): void;
}

export async function timeCalls(team: Team, trial: Trial, method: Method, isFirst: boolean): Promise<Timing> {
  const { sampleMs, budgetMs } = method;
  let calls = 1;
  let callMs = 0;
  for (let spent = 0; spent < (isFirst ? method.firstWarmUpMs : method.warmUpMs); ) {
    const { ms } = await timeBatch(team, trial.call, calls);
    spent += ms;
    callMs = ms / calls;
    calls = Math.max(1, Math.min(calls * 4, Math.floor(sampleMs / callMs)));
  }
  const count = Math.max(1, Math.min(method.samples, Math.floor(budgetMs / (callMs * calls))));
  // The checked call is timed like any other, so where a sample is one call it serves as the last sample.
  const checkIsSample = calls === 1;
  const samples: number[] = [];
  while (samples.length < count - Number(checkIsSample)) {
    samples.push(((await timeBatch(team, trial.call, calls)).ms * 1000) / calls);
  }
  trial.reset?.();
  // A first barrier lets every member finish its reset before any clock starts.
  await team.barrier();
  const { ms, result } = await timeBatch(team, trial.call, 1);
  trial.check(result);
  if (checkIsSample) samples.push(ms * 1000);
  return { samples };
}

export async function runPlan(member: Member, { members, cells, method }: Plan): Promise<(Timing | null)[]> {
  const timings: (Timing | null)[] = [];
  if (method.fromCommonStart) member.leadMs = await measureLead(member);
  for (const cell of cells) {
    const input = inputOf(inputSize(cell, members), member.rank);
    const prepared = member.prepare(cell, input);
    const reset = (): void => {
      restore(input, member.rank);
      prepared?.output?.fill(0);
    };
    const check = (result: unknown): void => verify(cell, member.rank, members, result);
    const isFirst = !timings.some(Boolean);
    timings.push(prepared ? await timeCalls(member, { call: prepared.call, reset, check }, method, isFirst) : null);
  }
  return timings;
}
