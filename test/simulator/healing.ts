/**
 * One seed of a spawn with retries: the real checkpoints, roster and journal under kills of members, hosts and racks,
 * broken links and driver restarts. It is held against the same spawn without faults.
 */
import assert from 'node:assert/strict';
import type { Roster } from '../../packages/registry/src/roster.ts';
import type { Fault } from '../../packages/task/src/groups/messages.ts';
import { allReduce, reduceScatter } from '../../packages/task/src/operators/declare.ts';
import { LINK_FAULTS, type LinkFault } from './connections.ts';
import { Random } from './random.ts';
import { makeConditions } from './simulate.ts';
import { type Place, type SimulatedEvaluator, type SimulatedTask, World } from './world.ts';

const ROUNDS = 4;
const NAME = 'spawn';
const FAULTS = ['member', 'member', 'host', 'rack', 'link', 'driver'] as const;
const operators = { sum: allReduce<Float64Array>('sum'), share: reduceScatter<Float64Array>('sum') };

type State = Float64Array | { round: number; values: Float64Array; history: Float64Array[] };

/** Returns what happened, for a test to see that the seeds reach everything. */
export async function simulateHealing(seed: number, size?: number): Promise<{ tally: Map<string, number> }> {
  try {
    const undisturbed = new HealingSpawn(seed, size);
    await undisturbed.run();
    const disturbed = new HealingSpawn(seed, size, undisturbed.states);
    await disturbed.run();
    return disturbed;
  } catch (cause) {
    const replay = `npm run simulate -- --healing --seed ${seed}${size ? ` --size ${size}` : ''}`;
    throw new Error(`seed ${seed} failed: ${(cause as Error).message}\nReplay it with: ${replay}`, { cause });
  }
}

class HealingSpawn {
  readonly tally = new Map<string, number>();
  /** By rank and round. */
  readonly states: State[][];
  private readonly random: Random;
  private readonly world: World;
  private readonly size: number;
  private readonly spread: { racks: number; hosts: number };
  private readonly group: number;
  private readonly problems: unknown[] = [];
  /** They were between tasks when their fault came, and die as the next one starts. */
  private readonly doomed = new Set<SimulatedEvaluator>();
  /** By epoch: the round that it restored, and its evaluators. */
  private readonly restored = new Map<number, number>();
  private readonly members = new Map<number, SimulatedEvaluator[]>();
  /** The latest call that has resolved on any member. */
  private counted = { epoch: 0, round: 0 };
  private faultsLeft: number;

  /** With `expected` there are faults. */
  constructor(
    seed: number,
    size: number | undefined,
    private readonly expected?: State[][],
  ) {
    const random = new Random(seed);
    this.random = random;
    this.world = new World(makeConditions(random));
    this.size = size ?? random.between(1, 9);
    this.spread = { racks: random.pick([1, 1, 2, 3]), hosts: random.pick([1, 2, 3]) };
    this.states = Array.from({ length: this.size }, () => []);
    const faults = random.between(1, 6);
    this.faultsLeft = expected ? faults : 0;
    this.group = this.world.registry.declare(NAME, { size: this.size, operators }, faults);
    this.world.onFailure = (task, error) => this.lose(task, error);
    this.world.driver.onHeard = () => this.recover();
  }

  private get roster(): Roster {
    return this.world.registry.roster(this.group) as Roster;
  }

  async run(): Promise<void> {
    const { world, random } = this;
    // Before the first event, so that no driver restart can undo it.
    const first = Array.from({ length: this.size }, () => world.allocate(this.anyPlace()));
    world.driver.hear(() => this.submit(first));
    await world.timeline.run(() => random.chance(0.5));
    if (this.problems.length > 0) throw this.problems[0];
    const states = this.roster.seats.map(({ state }) => state);
    assert.deepEqual(states, Array(this.size).fill('finished'), `the spawn did not finish: its tasks are ${states}`);
    assert.equal(this.roster.healing.checkpoint?.number, ROUNDS, 'the driver missed the last checkpoint');
  }

  private anyPlace(): Place {
    const location = `/rack${this.random.between(1, this.spread.racks)}`;
    return { location, machine: `${location}:${this.random.between(1, this.spread.hosts)}` };
  }

  private submit(evaluators: SimulatedEvaluator[]): void {
    for (const [rank, evaluator] of evaluators.entries()) {
      this.world.submit(evaluator, `${NAME}-${rank}`, [this.group], (task) => this.work(task, rank, evaluators));
    }
  }

  /** The driver's part. It keeps nothing outside the registry, which is all that a restart leaves. */
  private lose(task: SimulatedTask, error: unknown): void {
    const { roster, world } = this;
    if (error instanceof assert.AssertionError) this.problems.push(error);
    if (this.roster.healing.loss) return;
    const fault: Fault | undefined = error ? roster.brokenLink : { code: 'MEMBER_FAILED', message: `${task.id} died` };
    if (!fault) return void this.problems.push(error);
    this.roster.healing.lose(fault);
    for (const other of world.live.values()) other.evaluator.fromDriver(() => other.over || other.groups.fail(fault));
  }

  private recover(): void {
    const { roster, world } = this;
    if (!this.roster.healing.loss || world.live.size > 0 || this.problems.length > 0) return;
    const before = roster.seats.map(({ contact }) => world.evaluators.get(contact.evaluatorId) as SimulatedEvaluator);
    const next = before.map((evaluator) => (evaluator.dead ? world.allocate(this.anyPlace()) : evaluator));
    const ids = next.map(({ contact }) => contact.evaluatorId);
    this.roster.healing.count(ids);
    const line = this.roster.healing.resume(ids, world.timeline.now);
    this.count(line.match(/resumes|every copy|no checkpoint/)?.[0] as string);
    roster.reopen();
    this.submit(next);
  }

  private async work(task: SimulatedTask, rank: number, evaluators: SimulatedEvaluator[]): Promise<void> {
    const { random, world } = this;
    if (this.doomed.has(task.evaluator)) world.kill(task.id);
    const group = await task.groups.group(operators);
    const epoch = task.epochs.get(NAME) as number;
    this.members.set(epoch, evaluators);
    this.strikeSoon(task, 'restore');
    const state = await group.restore<State>();
    let round = state instanceof Float64Array ? state[0] : (state?.round ?? 0);
    this.checkRestored(epoch, round);
    if (state) this.checkState(task, rank, round, state);
    let values = state instanceof Float64Array ? state.slice(1) : state?.values;
    values ??= new Float64Array(12).map((_, index) => 1 / (3 + rank + index));
    const half = await group.split(rank % 2, operators);
    while (round < ROUNDS) {
      if (random.chance(0.3)) await world.timeline.sleep(random.between(1, 20));
      const sum: Float64Array = await group.ops.sum(values);
      const [share = 0] = await (round % 2 === 0 ? half : group).ops.share(values);
      values = values.map((value, index) => (1.7 * value + 3.1 * sum[index] + share) % 1);
      round++;
      // A typed array travels as one message, and a record with large arrays as several.
      const history = Array.from({ length: rank % 3 }, () => new Float64Array(round === 2 ? 150 : 1).fill(share));
      const next = round % 2 === 1 ? Float64Array.of(round, ...values) : { round, values, history };
      this.states[rank][round] = structuredClone(next);
      this.strikeSoon(task, 'checkpoint');
      await group.checkpoint(next);
      if (epoch >= this.counted.epoch) this.counted = { epoch, round: Math.max(round, this.counted.round) };
      this.checkState(task, rank, round, next);
    }
  }

  private checkState({ evaluator }: SimulatedTask, rank: number, round: number, state: State): void {
    if (this.expected) assert.deepEqual(state, this.expected[rank][round], `rank ${rank} differs in round ${round}`);
    assert.equal(evaluator.checkpoints.stores.get(NAME).holdings().length, 1, 'an old checkpoint is still kept');
  }

  private checkRestored(epoch: number, round: number): void {
    assert.equal(round, this.restored.get(epoch) ?? round, 'members restored different checkpoints');
    if (this.restored.has(epoch)) return;
    this.restored.set(epoch, round);
    const { counted, roster } = this;
    if (roster.epoch === epoch) assert.equal(this.roster.healing.recoveries.at(-1)?.checkpoint ?? 0, round);
    if (round < counted.round) {
      assert.ok(this.mayHaveLost(counted.epoch), `checkpoint ${counted.round} counted, and ${round} was restored`);
    }
    if (round > counted.round) this.count('restored one that was cut short');
    this.counted = { epoch, round };
  }

  /** Whether the deaths among an epoch's members are more than one rack, or one host, or one member should survive. */
  private mayHaveLost(epoch: number): boolean {
    const members = this.members.get(epoch) as SimulatedEvaluator[];
    const distinct = (some: SimulatedEvaluator[], key: 'location' | 'machine' | 'evaluatorId'): number =>
      new Set(some.map(({ contact }) => contact[key])).size;
    const level = (['location', 'machine', 'evaluatorId'] as const).find((key) => distinct(members, key) > 1);
    const dead = members.filter((member) => member.dead);
    return level ? distinct(dead, level) > 1 : dead.length > 0;
  }

  private strikeSoon({ evaluator }: SimulatedTask, call: string): void {
    const { random, world } = this;
    if (this.faultsLeft === 0 || !random.chance(0.4 / this.size)) return;
    this.faultsLeft--;
    const fault = random.pick(FAULTS);
    world.timeline.after(random.between(1, random.pick([3, 15, 100])), () => {
      const all = [...world.evaluators.values()].filter(({ dead, task }) => !dead && task);
      this.count(`${fault} near ${call}`);
      if (fault === 'driver') return void (world.conditions.disk && world.driver.restart(random.between(1, 50)));
      if (fault === 'link') {
        const peer = random.pick(all.filter((other) => other !== evaluator));
        if (peer) world.breakLink(evaluator, peer, random.pick(Object.keys(LINK_FAULTS)) as LinkFault, random);
        return;
      }
      const key = ({ member: 'evaluatorId', host: 'machine', rack: 'location' } as const)[fault];
      for (const victim of all.filter(({ contact }) => contact[key] === evaluator.contact[key])) {
        if (victim.task?.over) this.doomed.add(victim);
        else world.kill(victim.task?.id as string);
      }
    });
  }

  private count(outcome: string): void {
    this.tally.set(outcome, (this.tally.get(outcome) ?? 0) + 1);
  }
}
