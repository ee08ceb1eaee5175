/** Runs one seed: plays the driver's part, and throws if any outcome was wrong or any task was left waiting. */

import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import type { ShoalError } from '../../packages/base/src/errors.ts';
import type { Roster } from '../../packages/registry/src/roster.ts';
import type { LinkSpeed } from '../../packages/task/src/tuning.ts';
import { watchAlgorithms } from './algorithms.ts';
import { Member, PLANNED_FAILURE } from './member.ts';
import { type GroupPlan, makePlan, type Plan } from './plan.ts';
import { Random } from './random.ts';
import { Referee } from './referee.ts';
import { type Conditions, type Place, type SimulatedEvaluator, type SimulatedTask, World } from './world.ts';

export async function simulate(seed: number, size?: number): Promise<Referee> {
  const random = new Random(seed);
  const simulation = new Simulation(makePlan(random, size), new World(makeConditions(random)), random);
  const algorithms = watchAlgorithms();
  try {
    await simulation.run();
    const { referee } = simulation;
    for (const name of algorithms) referee.count(referee.struck.size > 0 ? `${name}, with faults` : name);
    return referee;
  } catch (cause) {
    const replay = `npm run simulate -- --seed ${seed}${size ? ` --size ${size}` : ''}`;
    throw new Error(`seed ${seed} failed: ${(cause as Error).message}\nReplay it with: ${replay}`, { cause });
  }
}

export function makeConditions(random: Random): Conditions {
  const tuning = {
    windowBytes: random.pick([0, 0, 8, 150, 300, 1000, 2 ** 20]),
    segmentBytes: random.pick([8, 16, 24, 64, 4096]),
    localPipelineBytes: random.pick([0, 1, 8, undefined, undefined]),
    networkPipelineBytes: random.pick([0, 1, 8, undefined, undefined]),
    links: { local: makeSpeed(random), network: makeSpeed(random), far: makeSpeed(random) },
    sendGraceMs: 0,
    spinMs: 0,
    sharedMemory: false,
  };
  const slowest = { data: random.pick([1, 3, 10]), control: random.pick([1, 10, 60]) };
  const delays = (plane: 'data' | 'control') => {
    const most = random.chance(0.1) ? 5 * slowest[plane] : slowest[plane];
    return () => random.between(1, most);
  };
  const disk = random.chance(0.4) ? random : undefined;
  return {
    tuning,
    pipeFrames: random.pick([1, 2, 16]),
    delays,
    disk,
    slowAcknowledgements: random.chance(0.7),
    readsLate: random.chance(0.5),
  };
}

/** Links so slow that a few bytes are worth a pipeline, and so uneven that each algorithm is sometimes the best. */
function makeSpeed(random: Random): LinkSpeed {
  return { latencyMs: random.pick([0.001, 0.1, 1, 10]), megabits: random.pick([0.002, 0.05, 1, 1000]) };
}

class Simulation {
  readonly referee = new Referee();
  private readonly ids = new Map<GroupPlan, number>();

  constructor(
    private readonly plan: Plan,
    private readonly world: World,
    private readonly random: Random,
  ) {
    world.onFailure = (task, error) => this.replace(task, error);
    world.onCompleted = (task) => this.complete(task);
  }

  async run(): Promise<void> {
    const { plan, world, random, referee } = this;
    for (const group of plan.groups) {
      const { operators, root, roots, elastic } = group;
      const options = { operators, root, roots, elastic, size: group.taskIds.length };
      world.driver.hear(() => this.ids.set(group, world.registry.declare(group.name, options)));
    }
    if (world.conditions.disk) this.planRestarts();
    const latest = random.pick([1, 1, 100]);
    for (const [taskId, place] of random.shuffled([...plan.places])) {
      const groups = plan.groups.filter(({ taskIds }) => taskIds.includes(taskId));
      this.submitAfter(random.between(1, latest), () => this.submit(world.allocate(place), taskId, groups));
    }
    do await world.timeline.run(() => random.chance(0.3));
    while (this.endHopelessGroup());
    referee.finish();
    if (referee.problems.length > 0) throw referee.problems[0];
    if (world.live.size > 0) throw new Error(`a hang: ${this.describeWaits()}`);
    const subgroups = [...world.registry.all()].filter(({ declaration }) => declaration.spec.origin);
    assert.equal(subgroups.length, 0, 'a subgroup has outlived its members');
  }

  /** The driver dies soon after an event, when the most is under way. No outcome may show that it did. */
  private planRestarts(): void {
    const { world, random, referee } = this;
    let left = random.between(1, 5);
    const odds = 1 / random.pick([2, 8, 30]);
    const restart = (): void => {
      if (world.driver.restart(random.between(1, 40))) referee.count('restart');
    };
    world.driver.onHeard = () => {
      if (random.chance(odds) && left-- > 0) world.timeline.after(random.between(1, 8), restart);
    };
  }

  /** A job submits again what a dead driver had not saved. */
  private submitAfter(ticks: number, submit: () => void): void {
    this.world.timeline.after(ticks, () => this.world.driver.hear(submit));
  }

  private submit(evaluator: SimulatedEvaluator, taskId: string, groups: GroupPlan[]): void {
    const { plan, world, referee, random } = this;
    const open = groups.filter((group) => !group.elastic || this.admits(group, taskId));
    const ids = open.map((group) => this.ids.get(group) as number);
    world.submit(evaluator, taskId, ids, (task) => new Member(task, plan, world, referee, random).run());
  }

  /** An elastic group may have ended, or have been filled by a stranger. */
  private admits(group: GroupPlan, taskId: string): boolean {
    try {
      this.rosterOf(group).seatIndexFor(taskId);
      return true;
    } catch (error) {
      if (['GROUP_ENDED', 'GROUP_FULL', 'ROOT_MISSING'].includes((error as ShoalError).code)) return false;
      throw error;
    }
  }

  /** Nothing that a completed task sent is lost in silence. Its evaluator may then be closed, with all its links. */
  private complete(task: SimulatedTask): void {
    const { world, random, referee } = this;
    const { evaluator } = task;
    for (const [pipe, peer] of evaluator.pipes) {
      const waitsIn = (epoch: number) => peer.task?.over === false && [...peer.task.epochs.values()].includes(epoch);
      const failedIn = (epoch: number) => referee.linkBreaks.some((at) => at.task === peer.task && at.epoch === epoch);
      const isNeeded = (epoch: number) =>
        epoch >= Math.min(...task.firstEpochs.values()) && (waitsIn(epoch) || failedIn(epoch));
      const lost = pipe.inFlight.filter((epoch) => isNeeded(epoch) && !referee.ledger.hasWarned(task, epoch));
      referee.check(task.id, () => assert.deepEqual(lost, [], 'it completed before its frames had arrived'));
    }
    if (random.chance(0.5)) return;
    world.timeline.after(random.between(1, 100), () =>
      evaluator.toDriver(() =>
        evaluator.fromDriver(() => {
          evaluator.stop();
          for (const other of world.evaluators.values()) other.dropLink(evaluator, 'closed', random.between(1, 30));
        }),
      ),
    );
  }

  /** A group that has not started needs the task again. An elastic one gets it, a stranger, or nobody. */
  private replace(task: SimulatedTask, error: unknown): void {
    const { plan, world, random } = this;
    if (this.referee.isLinkFailure(error)) {
      this.referee.unacknowledged.add(task.id);
      this.referee.count('unacknowledged');
    } else if (error !== undefined && error !== PLANNED_FAILURE) throw error;
    const groups = plan.groups.filter(
      (group) => task.specs.some(({ name }) => name === group.name) && (group.elastic || !this.rosterOf(group).epoch),
    );
    const needed = groups.some((group) => this.rosterOf(group).epoch === 0);
    if (groups.length === 0 || (!needed && random.chance(0.3))) return;
    const taskId = needed || random.chance(0.7) ? task.id : `${task.id}+`;
    const evaluator = task.evaluator.dead ? world.allocate(plan.places.get(task.id) as Place) : task.evaluator;
    this.referee.count('replacement');
    world.driver.say(() => this.submitAfter(random.between(1, 60), () => this.submit(evaluator, taskId, groups)));
  }

  /** What the driver does once `main` has returned and every task waits. */
  private endHopelessGroup(): boolean {
    const rosters = this.plan.groups.filter(({ elastic }) => elastic).map((group) => this.rosterOf(group));
    const hopeless = rosters.find((roster) => roster.epoch > 0 && !roster.ended && roster.obstacles().shortage);
    hopeless?.end('nobody else will join');
    return hopeless !== undefined;
  }

  private rosterOf(group: GroupPlan): Roster {
    return this.world.registry.roster(this.ids.get(group) as number) as Roster;
  }

  private describeWaits(): string {
    // A wait is reported once it has lasted from one look to the next.
    const waits = [...this.world.live].map(([id, { groups }]) => [id, groups.waits(1) && groups.waits(1)]);
    return inspect({ waits, faults: [...this.referee.struck] }, { depth: 6, breakLength: 160 });
  }
}
