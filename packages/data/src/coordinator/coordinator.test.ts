import { setImmediate as nextTurn } from 'node:timers/promises';
import { deferred, ShoalError } from '@shoal/base';
import type { LoadContext } from '@shoal/driver';
import type { LongStep, TaskAddress } from '@shoal/task';
import { recordError } from '@shoal/wire';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readBatch, writeAnswers } from '../batches.ts';
import { isPayloadList, splitPayloads } from '../payload-list.ts';
import type { FromMember, MemberInput, Query, ToMember } from '../protocol.ts';
import type { RunOptions } from '../types.ts';
import { pack } from '../values.ts';
import { Coordinator } from './coordinator.ts';
import { packPartitions, packReplacements } from './partitions.ts';
import { QueryQueue } from './query-queue.ts';

const PARTITIONS = 4;
const GRACE_MS = 1000;
/** A query that members never answer. */
const ENDLESS = 1;
const all = (spec: number, length = PARTITIONS) => new Array(length).fill(spec);
const lossOf = (id: string) => new ShoalError('EVALUATOR_FAILED', `${id} died`);

/** Its member caches specs by index, and answers each query with those of the partitions that it saw. */
class FakeEvaluator {
  readonly host = 'here';
  readonly cache = new Map<number, Map<number, number>>();
  readonly loads: number[] = [];
  onLongStep = (_: LongStep) => {};
  alive = true;
  task: ReturnType<typeof deferred<unknown>> | undefined;
  /** What the member has yet to do, in order. */
  inbox: (() => void)[] = [];

  constructor(
    readonly id: string,
    readonly location: string,
    private readonly peers: FakeEvaluator[],
  ) {}

  submit(_: unknown, { input, onMessage }: { input: MemberInput; onMessage(message: FromMember): void }) {
    if (!this.alive) throw lossOf(this.id);
    expect(this.task).toBeUndefined();
    for (const number of this.cache.keys()) if (!input.liveGenerations.includes(number)) this.cache.delete(number);
    const task = deferred<unknown>();
    this.task = task;
    const post = (action: () => void) => this.task === task && this.inbox.push(action);
    return {
      result: task.promise,
      send: (message: ToMember) => post(() => this.handle(message, onMessage)),
      close: () => post(() => this.endTask(new ShoalError('TASK_CLOSED', 'closed'))),
    };
  }

  kill() {
    void this.close();
  }

  async close() {
    this.alive = false;
    this.endTask(lossOf(this.id));
  }

  private endTask(error: Error) {
    this.task?.reject(error);
    this.task = undefined;
    this.inbox = [];
  }

  private handle(message: ToMember, reply: (message: FromMember) => void) {
    if (isPayloadList(message)) {
      const { generation, queries } = readBatch(message);
      const held = this.peers.flatMap(({ cache }) => [...(cache.get(generation) ?? [])]).sort(([a], [b]) => a - b);
      const specs = new Map(held);
      const answer = ({ id, selection }: Query) => {
        const seen = [...(selection ?? specs.keys())].map((index) => specs.get(index));
        return { id, partials: [{ start: 0, end: seen.length, value: pack(seen, '') }], error: undefined };
      };
      reply(writeAnswers(queries.filter(({ query }) => query !== ENDLESS).map(answer)));
    } else if (message.type === 'load') {
      const { generation, indices, inherited } = message.share;
      const specs = splitPayloads(message.share.specs) as number[];
      const error = specs.includes(-1) ? recordError(new Error('bad spec')) : undefined;
      const specOf = (index: number) => {
        if (inherited?.indices.includes(index)) return this.cache.get(inherited.from)?.get(index) as number;
        if (!this.cache.get(generation)?.has(index)) this.loads.push(index);
        return specs.shift() as number;
      };
      this.cache.set(generation, new Map(indices.map((index) => [index, specOf(index)])));
      reply({ type: 'loaded', generation, error });
    } else this.cache.delete(message.generation);
  }
}

/** A data set on a driver in which nothing happens until the test lets it. */
function setUp(retries: number) {
  const evaluators: FakeEvaluator[] = [];
  const requests: { grant(): void; refuse(error: Error): void }[] = [];
  const warnings: string[] = [];
  const groups = new Set<string>();
  const driver = {
    closed: false,
    settings: { graceMs: GRACE_MS, logger: { info() {}, warn: (text: string) => warnings.push(text) } },
    groups: { declare: (name: string) => groups.add(name) && { remove: () => groups.delete(name) } },
    isFree: ({ alive, task }: FakeEvaluator) => alive && !task,
    onLongStep: (evaluator: FakeEvaluator, onLongStep: unknown) => Object.assign(evaluator, { onLongStep }),
    release: (evaluator: FakeEvaluator) => evaluator.close(),
    allocate: ({ count, locations, signal }: { count: number; locations: string[]; signal: AbortSignal }) =>
      new Promise((resolve, refuse) => {
        const start = () => new FakeEvaluator(`e${evaluators.length}`, locations[0], evaluators);
        const grant = () =>
          signal.aborted || resolve(Array.from({ length: count }, () => evaluators[evaluators.push(start()) - 1]));
        signal.throwIfAborted();
        signal.addEventListener('abort', () => refuse(signal.reason));
        requests.push({ grant, refuse });
      }),
  } as unknown as LoadContext;
  const queries = new QueryQueue(undefined, retries, GRACE_MS);
  const coordinator = new Coordinator(driver, queries, { task: {} as TaskAddress, count: 2, retries, constraints: {} });
  const outcome = (promise: Promise<unknown>) => promise.catch((error) => error.code ?? error.message);
  const install = (location = '/', specs = all(0), signal = coordinator.signal) =>
    outcome(coordinator.load(packPartitions(specs.map((spec) => ({ spec, location }))), signal));
  const replace = (indices: number[], spec: number, location = '/', signal = coordinator.signal) =>
    outcome(coordinator.replace(packReplacements(new Map(indices.map((at) => [at, { spec, location }]))), signal));
  /** Lets the members, and with `grants` the runtime too, go on until all is quiet. */
  const settle = async (grants = true) => {
    for (let quietTurns = 0; quietTurns < 2; quietTurns++) {
      await nextTurn();
      const next = evaluators.find(({ inbox }) => inbox.length > 0)?.inbox.shift();
      const action = next ?? (grants ? requests.shift()?.grant : undefined);
      if (action) quietTurns = -1;
      action?.();
    }
  };
  const run = (options?: RunOptions, query = 0) => outcome(queries.run(query, options));
  const living = () => evaluators.filter(({ alive }) => alive);
  return { coordinator, requests, warnings, groups, install, replace, settle, run, living };
}

async function loaded(retries: number, location?: string) {
  const world = setUp(retries);
  void world.install(location);
  await world.settle();
  return world;
}

test('a query that meets a loss runs again once a replacement has loaded', async () => {
  const { run, living, settle, warnings } = await loaded(1);
  const result = run();
  await nextTurn();
  await living()[0].close();
  await settle();
  expect([await result, living().map(({ id }) => id)]).toEqual([all(0), ['e1', 'e2']]);
  expect(warnings).toEqual(['a data set is recovering: e0 died']);
});

test.each([
  { dead: 1, asked: 3, result: all(0), warning: 'a data set goes on without a replacement evaluator: new died' },
  {
    dead: 2,
    asked: 2,
    result: 'EVALUATOR_FAILED',
    warning: 'a data set has failed: gave up loading after 3 losses in a row: new died',
  },
])('replacements for $dead of 2 evaluators are lost as they start', async ({ dead, ...expected }) => {
  const { run, living, settle, requests, warnings } = await loaded(2);
  for (const evaluator of living().slice(0, dead)) void evaluator.close();
  let asked = 0;
  for (await settle(false); requests.length > 0; await settle(false)) {
    requests.shift()?.refuse(lossOf('new'));
    asked++;
  }
  const result = run();
  await settle();
  expect({ asked, result: await result, warning: warnings.at(-1) }).toEqual(expected);
});

test('a reload that fails leaves the old data, and gives back the evaluators that it took', async () => {
  const { install, run, living, settle } = await loaded(0, '/a');
  const reload = install('/b', all(-1));
  await settle();
  const result = run();
  await settle();
  expect([await reload, await result, living().map(({ id }) => id)]).toEqual(['bad spec', all(0), ['e0', 'e1']]);
});

test('a replacement loads only its partitions, where they were, and they load again after a loss', async () => {
  const { coordinator, replace, run, living, settle } = await loaded(1);
  const before = coordinator.version;
  const replaced = Promise.all([replace([2], 7), replace([], 0), replace([4], 9), replace([3, 0], 8)]);
  await settle();
  expect(await replaced).toEqual([undefined, undefined, 'INVALID_ARGUMENT', undefined]);
  expect(living().flatMap(({ loads }) => loads)).toEqual([0, 1, 0, 2, 3, 2, 3]);
  expect(coordinator.version).toEqual({ data: expect.not.stringContaining(before.data), reloads: 2 });
  living()[1].kill();
  const results = Promise.all([run(), run({ partitions: [3, 2, 3] }), run({ partitions: [4] })]);
  await settle();
  expect(await results).toEqual([[8, 0, 7, 8], [7, 8], 'INVALID_ARGUMENT']);
});

function fakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
}

test.each([
  { label: 1, killed: true, when: 'in the call that was given up' },
  { label: -1, killed: true, when: 'after an await, in no later call than that' },
  { label: 2, killed: false, when: 'in a call that is still wanted' },
  { label: -2, killed: false, when: 'after an await, perhaps in a call that is still wanted' },
])('a long step $when: killed is $killed, and no call or reload is charged', async ({ label, killed }) => {
  fakeClock();
  const { run, replace, living, settle } = await loaded(0);
  const [stuck] = living();
  const aborter = new AbortController();
  void run({ signal: aborter.signal }, ENDLESS);
  let bystander = 'pending';
  void run({}, ENDLESS).then((outcome) => (bystander = outcome));
  await settle();
  const livesAfter = (ms: number, serial: number) => {
    vi.advanceTimersByTime(ms);
    stuck.onLongStep({ label, serial });
    return stuck.alive;
  };
  expect([livesAfter(GRACE_MS, 1), livesAfter(GRACE_MS, 1)]).toEqual([true, true]);
  aborter.abort();
  expect([livesAfter(0, 1), livesAfter(GRACE_MS - 1, 1), livesAfter(1, 2)]).toEqual([true, true, true]);
  const replaced = replace([0], 5);
  if (label > 0) await nextTurn();
  expect(livesAfter(0, 2)).toBe(!killed);
  await settle();
  const result = run();
  await settle();
  expect([await replaced, await result, bystander]).toEqual([undefined, [5, 0, 0, 0], 'pending']);
});

test('a data set that went on without a replacement grows back, which is no reload', async () => {
  fakeClock();
  const { coordinator, requests, run, living, settle } = await loaded(1);
  const { version } = coordinator;
  living()[1].kill();
  for (const pauseMs of [10_000, 20_000]) {
    await settle(false);
    requests.shift()?.refuse(new ShoalError('UNPLACEABLE', 'no room'));
    await settle(false);
    await vi.advanceTimersByTimeAsync(pauseMs - 1);
    expect([requests.length, living().length]).toEqual([0, 1]);
    await vi.advanceTimersByTimeAsync(1);
  }
  const result = run();
  await settle();
  expect([await result, coordinator.version, vi.getTimerCount()]).toEqual([all(0), version, 0]);
  expect(living().flatMap(({ loads }) => loads)).toEqual([0, 1, 2, 3, 2, 3]);
});

test('in any order of events, queries see one version of a plain model, all calls end and nothing is left', async () => {
  fakeClock();
  const often = ['step', 'step', 'step', 'step', 'step', 'step', 'grant', 'run', 'run', 'reload', 'replace', 'settle'];
  const rare = ['kill', 'kill', 'runaway', 'loseStart', 'refuse', 'refuse', 'wait', 'abortChange', 'close'];
  const kind = fc.constantFrom(...often, ...often, ...rare);
  const indices = fc.array(fc.nat(PARTITIONS - 1), { maxLength: 3 });
  const script = fc.array(fc.tuple(kind, fc.nat(11), indices, fc.boolean()), { maxLength: 60, size: 'max' });
  const property = fc.asyncProperty(fc.nat(3), script, async (retries, events) => {
    const { coordinator, requests, groups, install, replace, settle, run, living } = await loaded(retries);
    const close = () => coordinator.close(new ShoalError('TASK_CLOSED', 'closed'));
    const versions = [all(0)];
    const latest = () => versions.at(-1) as number[];
    const calls: Promise<{ from: number; partitions?: number[]; result: unknown }>[] = [];
    const ask = (partitions?: number[], from = versions.length - 1) =>
      calls.push(run({ partitions }).then((result) => ({ from, partitions, result })));
    const changes = new Set<AbortController>();
    const change = async (start: (signal: AbortSignal) => Promise<unknown>, apply: (old: number[]) => number[]) => {
      const aborter = new AbortController();
      changes.add(aborter);
      if ((await start(aborter.signal)) === undefined) versions.push(apply(latest()));
      changes.delete(aborter);
    };
    coordinator.signal.addEventListener('abort', () => {
      for (const aborter of changes) aborter.abort(new Error('aborted'));
    });
    for (const [at, [event, choice, some, pauses]] of events.entries()) {
      const evaluator = living()[choice % living().length];
      const [location, spec] = [['/', '/a', '/b'][choice % 3], choice < 3 ? -1 : 10 * (at + 1)];
      if (event === 'step') evaluator?.inbox.shift()?.();
      else if (event === 'kill') evaluator?.kill();
      else if (event === 'runaway') for (const _ of [1, 2]) evaluator?.onLongStep({ label: 1000, serial: at });
      else if (event === 'grant') requests.shift()?.grant();
      else if (event === 'loseStart') requests.shift()?.refuse(lossOf('new'));
      else if (event === 'refuse') requests.shift()?.refuse(new ShoalError('UNPLACEABLE', 'no room'));
      else if (event === 'wait') vi.advanceTimersByTime(20_000);
      else if (event === 'settle') await settle(false);
      else if (event === 'run') ask(some.length > 0 ? some : undefined);
      else if (event === 'abortChange') [...changes].at(-(choice % 2))?.abort(new Error('aborted'));
      else if (event === 'close') void close();
      else if (coordinator.signal.aborted) continue;
      else if (event === 'reload') {
        const specs = all(spec, PARTITIONS - (choice % 2)).map((each, index) => each + index);
        void change(
          (signal) => install(location, specs, signal),
          () => specs,
        );
      } else {
        const apply = (old: number[]) => old.map((each, index) => (some.includes(index) ? spec : each));
        void change((signal) => replace(some, spec, location, signal), apply);
      }
      if (pauses) await nextTurn();
    }
    await settle();
    ask();
    await settle();
    expect(changes.size).toBe(0);
    const outcomes = await Promise.all(calls);
    for (const { from, partitions, result } of outcomes) {
      const answer = (specs: number[]) =>
        partitions?.some((index) => index >= specs.length)
          ? 'INVALID_ARGUMENT'
          : specs.filter((_, index) => partitions?.includes(index) ?? true);
      const failures = ['EVALUATOR_FAILED', 'UNPLACEABLE', 'TASK_CLOSED'];
      expect([...versions.slice(from).map(answer), ...failures]).toContainEqual(result);
    }
    if (!coordinator.signal.aborted) expect(outcomes.at(-1)?.result).toEqual(latest());
    await close();
    expect([living(), groups.size]).toEqual([[], 0]);
  });
  await fc.assert(property, { seed: 14, numRuns: 200 });
});
