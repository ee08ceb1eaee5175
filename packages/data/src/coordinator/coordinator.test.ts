import { setImmediate as nextTurn } from 'node:timers/promises';
import { deferred, ShoalError } from '@shoal/base';
import type { LoadContext } from '@shoal/driver';
import type { TaskAddress } from '@shoal/task';
import { recordError } from '@shoal/wire';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBatch, writeAnswers } from '../batches.ts';
import { isPayloadList, splitPayloads } from '../payload-list.ts';
import type { FromMember, ToMember } from '../protocol.ts';
import { Coordinator } from './coordinator.ts';
import { Generation } from './generation.ts';
import { QueryQueue } from './query-queue.ts';

const PARTITIONS = 4;
const lossOf = (id: string) => new ShoalError('EVALUATOR_FAILED', `${id} died`);

/** Its member caches partition numbers, and answers each query with the generation that it saw. */
class FakeEvaluator {
  readonly host = 'here';
  readonly cache = new Map<number, readonly number[]>();
  alive = true;
  task: ReturnType<typeof deferred<unknown>> | undefined;
  /** What the member has yet to do, in order. */
  inbox: (() => void)[] = [];

  constructor(
    readonly id: string,
    readonly location: string,
    private readonly peers: FakeEvaluator[],
  ) {}

  submit(_: unknown, { input, onMessage }: { input: number[]; onMessage(message: FromMember): void }) {
    if (!this.alive) throw lossOf(this.id);
    expect(this.task).toBeUndefined();
    for (const number of this.cache.keys()) if (!input.includes(number)) this.cache.delete(number);
    const task = deferred<unknown>();
    this.task = task;
    const post = (action: () => void) => this.task === task && this.inbox.push(action);
    return {
      result: task.promise,
      send: (message: ToMember) => post(() => this.obey(message, onMessage)),
      close: () => post(() => this.endTask(new ShoalError('TASK_CLOSED', 'closed'))),
    };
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

  private obey(message: ToMember, reply: (message: FromMember) => void) {
    if (isPayloadList(message)) {
      const { generation, queries } = readBatch(message);
      const cached = new Set(this.peers.flatMap(({ cache }) => cache.get(generation) ?? []));
      const partials = [{ start: 0, end: PARTITIONS, value: cached.size === PARTITIONS ? generation : Number.NaN }];
      reply(writeAnswers(queries.map(({ id }) => ({ id, partials, error: undefined }))));
    } else if (message.type === 'load') {
      const { generation, indices, specs } = message.share;
      this.cache.set(generation, indices);
      const error = splitPayloads(specs).includes(-1) ? recordError(new Error('bad spec')) : undefined;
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
    settings: { logger: { info() {}, warn: (text: string) => warnings.push(text) } },
    groups: { declare: (name: string) => groups.add(name) && { remove: () => groups.delete(name) } },
    isFree: ({ alive, task }: FakeEvaluator) => alive && !task,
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
  const queries = new QueryQueue(undefined, retries);
  const coordinator = new Coordinator(driver, queries, { task: {} as TaskAddress, count: 2, retries, constraints: {} });
  let generations = 0;
  const outcome = (promise: Promise<unknown>) => promise.catch((error) => error.code ?? error.message);
  const install = (location = '/', spec = 0, signal = coordinator.signal) => {
    const generation = new Generation(++generations, new Array(PARTITIONS).fill({ spec, location }));
    return outcome(coordinator.install(generation, signal).then(() => generation.number));
  };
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
  const run = () => outcome(queries.run(0, undefined));
  const living = () => evaluators.filter(({ alive }) => alive);
  return { coordinator, requests, warnings, groups, install, settle, run, living };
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
  expect([await result, living().map(({ id }) => id)]).toEqual([1, ['e1', 'e2']]);
  expect(warnings).toEqual(['a data set is recovering: e0 died']);
});

test.each([
  { dead: 1, asked: 3, result: 1, warning: 'a data set goes on without a replacement evaluator: new died' },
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
  const reload = install('/b', -1);
  await settle();
  const result = run();
  await settle();
  expect([await reload, await result, living().map(({ id }) => id)]).toEqual(['bad spec', 1, ['e0', 'e1']]);
});

test('in any order of losses, reloads and closes, queries see whole data, all calls end and nothing is left', async () => {
  const often = ['step', 'step', 'step', 'step', 'step', 'step', 'grant', 'grant', 'run', 'reload', 'settle'];
  const kind = fc.constantFrom(...often, ...often, 'kill', 'kill', 'loseStart', 'refuse', 'abortReload', 'close');
  const script = fc.array(fc.tuple(kind, fc.nat(11), fc.boolean()), { maxLength: 60, size: 'max' });
  const property = fc.asyncProperty(fc.nat(3), script, async (retries, events) => {
    const { coordinator, requests, groups, install, settle, run, living } = await loaded(retries);
    const close = () => coordinator.close(new ShoalError('TASK_CLOSED', 'closed'));
    const results: Promise<{ atLeast: number; result: unknown }>[] = [];
    const installed = [1];
    const ask = (atLeast = Math.max(...installed)) => results.push(run().then((result) => ({ atLeast, result })));
    let reload: AbortController | undefined;
    coordinator.signal.addEventListener('abort', () => reload?.abort(new Error('aborted')));
    for (const [event, choice, pauses] of events) {
      const evaluator = living()[choice % living().length];
      if (event === 'step') evaluator?.inbox.shift()?.();
      else if (event === 'kill') void evaluator?.close();
      else if (event === 'grant') requests.shift()?.grant();
      else if (event === 'loseStart') requests.shift()?.refuse(lossOf('new'));
      else if (event === 'refuse') requests.shift()?.refuse(new ShoalError('UNPLACEABLE', 'no room'));
      else if (event === 'settle') await settle(false);
      else if (event === 'run') ask();
      else if (event === 'abortReload') reload?.abort(new Error('aborted'));
      else if (event === 'close') void close();
      else if (!reload && !coordinator.signal.aborted) {
        reload = new AbortController();
        void install(['/', '/a', '/b'][choice % 3], choice < 3 ? -1 : 0, reload.signal).then((number) => {
          if (typeof number === 'number') installed.push(number);
          reload = undefined;
        });
      }
      if (pauses) await nextTurn();
    }
    await settle();
    ask();
    await settle();
    expect(reload).toBeUndefined();
    const outcomes = await Promise.all(results);
    for (const { atLeast, result } of outcomes) {
      if (typeof result === 'number') expect(installed.filter((number) => number >= atLeast)).toContain(result);
      else expect(['EVALUATOR_FAILED', 'UNPLACEABLE', 'TASK_CLOSED']).toContain(result);
    }
    if (!coordinator.signal.aborted) expect(outcomes.at(-1)?.result).toBe(installed.at(-1));
    await close();
    expect([living(), groups.size]).toEqual([[], 0]);
  });
  await fc.assert(property, { seed: 14, numRuns: 200 });
});
