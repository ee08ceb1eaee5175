import { deepStrictEqual, rejects } from 'node:assert/strict';
import type { DataSet, DeclaredGroup, Driver, Evaluator, Partition, SubmittedTask } from 'shoal';
import type { Census } from './census.ts';
import { LARGE, operators, SMALL } from './operators.ts';
import { type Answer, type Order, type Query, RESIDENTS, steps, tasks } from './tasks.ts';

type Data = DataSet<number, Query, Answer>;

const BRIEF_GROUPS = 4;
const QUERIES = 50;
const ITERATIONS = 2;
const STATE_LENGTH = 2 ** 18;

function partitionsOf(cycle: number): Partition<number>[] {
  return [{ spec: cycle }, { spec: 1 }];
}

/** Evaluators, groups and a data set that last for the whole run, and others that come and go in each cycle. */
export class Workload {
  private readonly residents: SubmittedTask<void, Order>[];
  private readonly elastic: DeclaredGroup;
  private readonly answerers: ((census: Census | undefined) => void)[] = [];
  /** Outlives every call that it is given to. */
  private readonly signal = new AbortController().signal;

  static async start(driver: Driver): Promise<Workload> {
    const [residents, reused, sharing, data] = await Promise.all([
      driver.allocate({ count: RESIDENTS }),
      driver.allocate({ count: 2 }),
      driver.allocate({ count: 2 }),
      driver.load(steps, partitionsOf(0)),
    ]);
    const workload = new Workload(driver, residents, reused, sharing, data);
    await Promise.all(workload.residents.map(({ running }) => running));
    return workload;
  }

  private constructor(
    private readonly driver: Driver,
    evaluators: Evaluator[],
    private readonly reused: Evaluator[],
    private readonly sharing: Evaluator[],
    private readonly data: Data,
  ) {
    const steady = driver.groups.declare('steady', { size: RESIDENTS, operators });
    this.elastic = driver.groups.declare('elastic', { size: RESIDENTS + 1, operators, elastic: { min: RESIDENTS } });
    this.residents = evaluators.map((evaluator, i) =>
      evaluator.submit(tasks.resident, {
        id: `resident-${i}`,
        groups: [steady, this.elastic],
        onMessage: (census) => this.answerers[i](census),
      }),
    );
  }

  async runCycle(cycle: number): Promise<void> {
    await Promise.all([this.order({ play: cycle }), this.shareModels()]);
    await Promise.all([this.admitGuest(cycle), this.runBriefGroups(cycle), this.useDataSets(cycle)]);
  }

  /** Of the long-lived evaluators, by name. */
  async takeCensuses(full: boolean): Promise<Record<string, Census | undefined>> {
    const census = (evaluator: Evaluator): Promise<Census> =>
      evaluator.submit(tasks.census, { id: `census-${evaluator.id}`, input: full }).result;
    const [residents, reused, sharing, { censuses }] = await Promise.all([
      this.order({ census: full }),
      Promise.all(this.reused.map(census)),
      Promise.all(this.sharing.map(census)),
      this.data.run({ factor: 0, length: 0, census: full }),
    ]);
    const kinds = Object.entries({ resident: residents, reused, sharing, 'data set': censuses });
    return Object.fromEntries(kinds.flatMap(([kind, all]) => all.map((each, i) => [`${kind} evaluator ${i}`, each])));
  }

  async close(): Promise<void> {
    for (const task of this.residents) task.close();
    await Promise.all([this.data.close(), ...this.residents.map(({ result }) => result)]);
  }

  private order(order: Order): Promise<(Census | undefined)[]> {
    const ask = (task: SubmittedTask<void, Order>, i: number): Promise<Census | undefined> =>
      new Promise((resolve) => {
        this.answerers[i] = resolve;
        task.send(order);
      });
    return Promise.all(this.residents.map(ask));
  }

  private async shareModels(): Promise<void> {
    const group = this.driver.groups.declare('sharing', { size: this.sharing.length, operators });
    await Promise.all(
      this.sharing.map((each, i) => each.submit(tasks.share, { id: `share-${i}`, groups: [group] }).result),
    );
    group.remove();
  }

  /** A new evaluator joins the elastic group for a round. Every other one is killed instead of closed. */
  private async admitGuest(cycle: number): Promise<void> {
    const [evaluator] = await this.driver.allocate({ count: 1, signal: this.signal });
    const stays = cycle % 2 === 1;
    const input = { seed: cycle, stays };
    const guest = evaluator.submit(tasks.guest, { id: `guest-${cycle}`, groups: [this.elastic], input });
    await guest.running;
    await this.order({ meet: cycle });
    if (stays) evaluator.kill();
    await (stays ? rejects(guest.result, { code: 'EVALUATOR_FAILED' }) : guest.result);
    await evaluator.close();
  }

  /** The first group has large values, and the last one fails. */
  private async runBriefGroups(cycle: number): Promise<void> {
    for (let i = 0; i < BRIEF_GROUPS; i++) {
      const name = `brief-${cycle}-${i}`;
      const group = this.driver.groups.declare(name, { size: this.reused.length, operators });
      const input = { seed: cycle, length: i === 0 ? LARGE : SMALL, fails: i === BRIEF_GROUPS - 1 };
      const results = this.reused.map(
        (evaluator, rank) => evaluator.submit(tasks.brief, { id: `${name}-${rank}`, groups: [group], input }).result,
      );
      await Promise.all(input.fails ? results.map((result) => rejects(result)) : results);
      group.remove();
    }
  }

  private async useDataSets(cycle: number): Promise<void> {
    const { driver, data, signal } = this;
    await data.reload(partitionsOf(cycle), { signal });
    await this.useDataSet(data, cycle);
    // Starting an evaluator takes much of a cycle, so these three take turns.
    if (cycle % 3 === 0) {
      const brief = await driver.load(steps, partitionsOf(cycle), { count: 1, signal });
      await this.useDataSet(brief, cycle);
      await brief.close();
    } else if (cycle % 3 === 1) {
      await this.heal();
    } else {
      await driver.spawn(tasks.brief, { count: 2, operators, signal, input: () => ({ seed: cycle, length: SMALL }) });
    }
  }

  private async heal(): Promise<void> {
    const { driver, signal } = this;
    const kill = ({ evaluator }: SubmittedTask, message: unknown): void => {
      if (message === 'kill') evaluator.kill();
    };
    driver.on('taskMessage', kill);
    deepStrictEqual(await driver.spawn(tasks.healing, { count: 2, operators, signal, retries: 1 }), [1, 1]);
    driver.off('taskMessage', kill);
  }

  private async useDataSet(data: Data, cycle: number): Promise<void> {
    const { signal } = this;
    const query = async (factor: number, length: number): Promise<void> => {
      const { sums } = await data.run({ factor, length }, { signal, timeoutMs: 600_000 });
      deepStrictEqual(sums, new Float64Array(length).fill((cycle + 1) * factor));
    };
    await Promise.all(Array.from({ length: QUERIES }, (_, i) => query(i, i === 0 ? LARGE : SMALL)));
    await rejects(data.run({ factor: 0, length: 0, fail: true }), { code: 'TASK_FAILED' });
    const cancel = new AbortController();
    const cancelled = data.run({ factor: 0, length: SMALL }, { signal: cancel.signal });
    cancel.abort();
    await rejects(cancelled);

    for (let i = 0; i < ITERATIONS; i++) {
      const last = await data.iterate({
        initial: { factor: i + 1, length: 1, weights: new Float64Array(STATE_LENGTH) },
        checkpoint: i % 2 === 0 ? 'reused' : `cycle-${cycle}`,
        signal,
        update: (state, { sums }, round) => ({ state: { ...state, factor: sums[0] }, done: round === 1 }),
      });
      deepStrictEqual(last.factor, (i + 1) * (cycle + 1) ** 2);
    }
  }
}
