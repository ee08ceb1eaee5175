/** A job without sockets or clocks: the real registry and the real groups of each task, joined by simulated links. */
import type { Registry } from '../../packages/registry/src/registry.ts';
import type { GroupHost } from '../../packages/task/src/groups/membership.ts';
import type { GroupNotice, GroupSpec } from '../../packages/task/src/groups/messages.ts';
import { Router } from '../../packages/task/src/groups/router.ts';
import { TaskGroups } from '../../packages/task/src/groups/task-groups.ts';
import { MemoryNetwork } from '../../packages/task/src/transport/memory-network.ts';
import type { Contact } from '../../packages/task/src/transport/network.ts';
import type { Tuning } from '../../packages/task/src/tuning.ts';
import { LINK_FAULTS, type LinkFault, SimulatedPipe } from './connections.ts';
import { SimulatedDriver } from './driver.ts';
import type { Random } from './random.ts';
import { type Link, Timeline } from './timeline.ts';

export type Place = Pick<Contact, 'location' | 'machine'>;

export interface Conditions {
  /** `sendGraceMs` must be 0, since it is a real timer. */
  readonly tuning: Tuning;
  /** How many frames a pipe holds. */
  readonly pipeFrames: number;
  readonly readsLate?: boolean;
  /** Called once per link. Returns its delay for each message, at least 1. */
  delays(plane: 'data' | 'control'): () => number;
  /** Carries frames in the place of links with `delays`. */
  dataLink?(from: Contact, to: Contact): Link;
  /** Whether acknowledgements take time, as frames do. */
  readonly slowAcknowledgements?: boolean;
  /** Makes the driver restartable, and times its writes. */
  readonly disk?: Random;
  onFrame?(from: Contact, to: Contact, bytes: number): void;
}

export interface SimulatedTask {
  readonly id: string;
  readonly evaluator: SimulatedEvaluator;
  readonly specs: readonly GroupSpec[];
  readonly groups: TaskGroups;
  /** The latest epoch that it has heard of, by group name. */
  readonly epochs: Map<string, number>;
  readonly firstEpochs: Map<string, number>;
  over: boolean;
}

export class SimulatedEvaluator implements GroupHost {
  readonly router = new Router();
  readonly pacer = { begin: () => undefined, pace: () => undefined, pause: undefined };
  readonly checkpoints = { stores: new Map(), reportMs: 0 };
  readonly network: MemoryNetwork;
  readonly tuning: Tuning;
  readonly toDriver: Link;
  readonly fromDriver: Link;
  task: SimulatedTask | undefined;
  dead = false;
  /** All that it has opened, with the evaluators that they lead to. */
  readonly pipes = new Map<SimulatedPipe, SimulatedEvaluator>();
  /** Peers whose link is down, until this end notices. */
  private readonly unnoticed = new Set<SimulatedEvaluator>();

  constructor(
    private readonly world: World,
    readonly contact: Contact,
  ) {
    const { timeline, conditions } = world;
    this.tuning = conditions.tuning;
    this.network = new MemoryNetwork((id) => this.pipeTo(world.evaluators.get(id) as SimulatedEvaluator));
    const [up, down] = [1, 2].map(() => timeline.link(conditions.delays('control')));
    this.toDriver = (event) => up(() => world.driver.hear(event));
    this.fromDriver = (deliver) => world.driver.say(() => down(deliver));
  }

  request(request: Parameters<GroupHost['request']>[0]): void {
    const { task, world } = this;
    if (task && !task.over && !this.dead) this.toDriver(() => world.registry.request(task.id, request));
  }

  notice(task: SimulatedTask, notice: GroupNotice): void {
    if (task.over) {
      if (notice.type === 'epoch') this.router.open(notice.epoch);
      return;
    }
    if (notice.type === 'epoch') {
      const { name } = notice.spec ?? (task.specs.find(({ id }) => id === notice.group) as GroupSpec);
      task.epochs.set(name, notice.epoch);
      if (!task.firstEpochs.has(name)) task.firstEpochs.set(name, notice.epoch);
    }
    task.groups.notice(notice);
  }

  /** The link carries nothing from now on, and this end notices after `ticks`. */
  dropLink(peer: SimulatedEvaluator, reason: string, ticks: number): void {
    this.unnoticed.add(peer);
    this.silence(peer);
    this.world.timeline.after(ticks, () => this.loseLink(peer, reason));
  }

  loseLink(peer: SimulatedEvaluator, reason: string): void {
    this.unnoticed.delete(peer);
    this.network.forget(peer.contact.evaluatorId);
    if (this.task && !this.task.over) this.task.groups.linkLost(peer.contact.evaluatorId, reason);
  }

  /** Pipes to a dead evaluator just go quiet, so only the driver's word or a probe can end a wait on them. */
  stop(): void {
    this.dead = true;
    this.network.close();
    for (const other of this.world.evaluators.values()) other.silence(this);
  }

  private silence(peer: SimulatedEvaluator): void {
    for (const [pipe, to] of this.pipes) if (to === peer) pipe.connection.isDown = true;
  }

  private pipeTo(peer: SimulatedEvaluator): SimulatedPipe {
    const { timeline, conditions } = this.world;
    const pipe = new SimulatedPipe(peer.router, this.tuning.segmentBytes, conditions.pipeFrames, {
      isDown: peer.dead || this.unnoticed.has(peer),
      forward: conditions.dataLink?.(this.contact, peer.contact) ?? timeline.link(conditions.delays('data')),
      backward: conditions.slowAcknowledgements ? timeline.link(conditions.delays('data')) : undefined,
      readsLate: conditions.readsLate ?? false,
      onFrame: (bytes) => conditions.onFrame?.(this.contact, peer.contact, bytes),
    });
    this.pipes.set(pipe, peer);
    // Dialling a dead evaluator fails.
    if (peer.dead) timeline.after(conditions.delays('data')(), () => this.loseLink(peer, 'it cannot be dialled'));
    return pipe;
  }
}

export class World {
  readonly timeline = new Timeline();
  readonly evaluators = new Map<string, SimulatedEvaluator>();
  readonly driver: SimulatedDriver<SimulatedTask>;
  /** The driver has heard that a task failed. `error` is undefined if it was killed. */
  onFailure: (task: SimulatedTask, error: unknown) => void = (_, error) => {
    throw error;
  };

  /** A task has returned, and all its groups have let it go. */
  onCompleted: (task: SimulatedTask) => void = () => {};

  constructor(readonly conditions: Conditions) {
    this.driver = new SimulatedDriver(this.timeline, (taskId, notice) => this.tell(taskId, notice), conditions.disk);
  }

  get live(): Map<string, SimulatedTask> {
    return this.driver.live;
  }

  get registry(): Registry {
    return this.driver.registry;
  }

  allocate(place: Place): SimulatedEvaluator {
    const evaluator = new SimulatedEvaluator(this, { evaluatorId: `e${this.evaluators.size}`, ...place });
    this.evaluators.set(evaluator.contact.evaluatorId, evaluator);
    return evaluator;
  }

  tell(taskId: string, notice: GroupNotice): void {
    const task = this.live.get(taskId);
    task?.evaluator.fromDriver(() => task.evaluator.notice(task, notice));
  }

  submit(evaluator: SimulatedEvaluator, id: string, groups: number[], body: (task: SimulatedTask) => Promise<void>) {
    const specs = this.registry.admit(id, evaluator.contact, groups);
    const task = {
      id,
      evaluator,
      specs,
      groups: new TaskGroups(id, specs, evaluator),
      epochs: new Map(),
      firstEpochs: new Map(),
      over: false,
    };
    this.live.set(id, task);
    evaluator.fromDriver(async () => {
      if (task.over) return;
      evaluator.task = task;
      evaluator.toDriver(() => this.registry.running(id));
      try {
        await body(task);
        await task.groups.finish();
        if (!task.over) this.onCompleted(task);
        this.end(task, () => this.registry.finished(id));
      } catch (error) {
        this.end(task, () => this.lose(task, error));
      }
    });
  }

  breakLink(near: SimulatedEvaluator, far: SimulatedEvaluator, fault: LinkFault, random: Random): void {
    const ticks = random.shuffled(LINK_FAULTS[fault]).map((most) => random.between(1, most));
    near.dropLink(far, fault, ticks[0]);
    far.dropLink(near, fault, ticks[1]);
  }

  /** Frames that it had written but that have not arrived are lost. */
  kill(taskId: string): void {
    const task = this.live.get(taskId);
    if (!task || task.over) return;
    task.evaluator.stop();
    this.end(task, () => {
      const peers = [...this.registry.peersOf(taskId)].map((id) => (this.live.get(id) as SimulatedTask).evaluator);
      this.lose(task, undefined);
      for (const peer of peers) peer.fromDriver(() => peer.loseLink(task.evaluator, 'its evaluator has ended'));
    });
  }

  private end(task: SimulatedTask, report: () => void): void {
    if (task.over) return;
    task.groups.dispose();
    task.over = true;
    task.evaluator.toDriver(() => {
      this.live.delete(task.id);
      report();
    });
  }

  private lose(task: SimulatedTask, error: unknown): void {
    this.registry.lost(task.id, `${task.id} failed`);
    this.onFailure(task, error);
  }
}
