/** A job without sockets or clocks: the real registry and the real groups of each task, joined by simulated links. */
import type { Registry } from '../../packages/driver/src/groups/registry.ts';
import type { GroupHost } from '../../packages/task/src/groups/membership.ts';
import type { Contact, GroupNotice, GroupSpec } from '../../packages/task/src/groups/messages.ts';
import { Router } from '../../packages/task/src/groups/router.ts';
import { TaskGroups } from '../../packages/task/src/groups/task-groups.ts';
import { MemoryNetwork } from '../../packages/task/src/pipes/memory-network.ts';
import { MemoryPipe } from '../../packages/task/src/pipes/memory-pipe.ts';
import type { Tuning } from '../../packages/task/src/tuning.ts';
import { SimulatedDriver } from './driver.ts';
import type { Random } from './random.ts';
import { type Link, Timeline } from './timeline.ts';

export type Place = Pick<Contact, 'location' | 'machine'>;

export interface Conditions {
  /** `sendGraceMs` must be 0, since it is a real timer. */
  readonly tuning: Tuning;
  /** How many frames a pipe holds. */
  readonly pipeFrames: number;
  /** Called once per link. Returns its delay for each message, at least 1. */
  delays(plane: 'data' | 'control'): () => number;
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
  over: boolean;
}

export class SimulatedEvaluator implements GroupHost {
  readonly router = new Router();
  readonly pacer = { begin: () => undefined, pause: undefined };
  readonly network: MemoryNetwork;
  readonly tuning: Tuning;
  readonly toDriver: Link;
  readonly fromDriver: Link;
  task: SimulatedTask | undefined;
  dead = false;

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
    if (task && !task.over) this.toDriver(() => world.registry.request(task.id, request));
  }

  notice(task: SimulatedTask, notice: GroupNotice): void {
    if (task.over) {
      if (notice.type === 'epoch') this.router.open(notice.epoch);
      return;
    }
    const spec = task.specs.find(({ id }) => id === notice.group) as GroupSpec;
    if (notice.type === 'epoch') task.epochs.set(spec.name, notice.epoch);
    task.groups.notice(notice);
  }

  /** A pipe to a dead evaluator just goes quiet, so only the driver's word can end a wait on it. */
  private pipeTo(peer: SimulatedEvaluator): MemoryPipe {
    const { timeline, conditions } = this.world;
    const link = timeline.link(conditions.delays('data'));
    const schedule = (deliver: () => void, bytes: number): void => {
      conditions.onFrame?.(this.contact, peer.contact, bytes);
      link(() => peer.dead || deliver());
    };
    return new MemoryPipe(peer.router, this.tuning.segmentBytes, schedule, conditions.pipeFrames);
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
    const task = { id, evaluator, specs, groups: new TaskGroups(id, specs, evaluator), epochs: new Map(), over: false };
    this.live.set(id, task);
    evaluator.fromDriver(async () => {
      if (task.over) return;
      evaluator.task = task;
      evaluator.toDriver(() => this.registry.running(id));
      try {
        await body(task);
        await task.groups.finish();
        this.end(task, () => this.registry.finished(id));
      } catch (error) {
        this.end(task, () => this.lose(task, error));
      }
    });
  }

  /** Frames that it had written but that have not arrived are lost. */
  kill(taskId: string): void {
    const task = this.live.get(taskId);
    if (!task || task.over) return;
    task.evaluator.dead = true;
    task.evaluator.network.close();
    this.end(task, () => {
      const peers = [...this.registry.peersOf(taskId)].map((id) => (this.live.get(id) as SimulatedTask).evaluator);
      this.lose(task, undefined);
      for (const peer of peers) peer.fromDriver(() => peer.network.forget(task.evaluator.contact.evaluatorId));
    });
  }

  private end(task: SimulatedTask, report: () => void): void {
    if (task.over) return;
    task.over = true;
    task.groups.dispose();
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
