/** The driver's memory, which a restart replaces with what the real journal has made durable. */
import assert from 'node:assert/strict';
import { Journal } from '../../packages/driver/src/restart/journal.ts';
import { SavedRegistry } from '../../packages/driver/src/restart/saved-registry.ts';
import { Registry } from '../../packages/registry/src/registry.ts';
import type { GroupNotice } from '../../packages/task/src/groups/messages.ts';
import type { Random } from './random.ts';
import type { Timeline } from './timeline.ts';

export class SimulatedDriver<Task> {
  registry = this.newRegistry();
  /** The tasks that it takes for live. */
  live = new Map<string, Task>();
  /** Called after each event that it has handled. */
  onHeard = (): void => {};
  private journal: Journal | undefined;
  private isAway = false;
  /** Sessions keep what has not been acknowledged, so these two lists are all of them in one. */
  private readonly inbox: (() => void)[] = [];
  private readonly outbox: (() => void)[] = [];
  private heard = 0;
  private delivered = 0;
  private readonly disk = new Map<string, Uint8Array>();
  private saved = { heard: 0, said: 0, live: new Map<string, Task>(), groups: '[]' };
  private readonly sessions = { changes: () => [] };

  /** Without `diskDelays` it cannot be restarted, and journals nothing. */
  constructor(
    private readonly timeline: Timeline,
    private readonly tell: (taskId: string, notice: GroupNotice) => void,
    private readonly diskDelays?: Random,
  ) {
    if (diskDelays) this.start(diskDelays);
  }

  /** Something reaches the driver. A successor hears it again unless its effects were saved. */
  hear(event: () => void): void {
    this.inbox.push(event);
    this.catchUp();
  }

  /** The driver does something that others can see. */
  say(action: () => void): void {
    const count = this.outbox.push(action);
    if (!this.journal) {
      this.deliver(count);
      return;
    }
    this.journal.touch(this.sessions);
    this.journal.after(() => this.deliver(count));
  }

  /** Returns whether there was a driver to kill. Its writes may be lost, or be durable without its knowing. */
  restart(ticksAway: number): boolean {
    if (this.isAway) return false;
    const { heard, said, live, groups } = this.saved;
    assert.ok(this.delivered <= said, 'the driver said something that its successor does not know of');
    this.isAway = true;
    this.heard = heard;
    this.outbox.length = said;
    this.live = new Map(live);
    this.registry = this.newRegistry();
    this.start(this.diskDelays as Random);
    assert.equal(this.describeGroups(), groups, 'the groups were not restored as they were');
    this.timeline.after(ticksAway, () => {
      this.isAway = false;
      this.deliver(said);
      this.catchUp();
    });
    return true;
  }

  private start(random: Random): void {
    const [toDisk, fromDisk] = [1, 2].map(() => this.timeline.link(() => random.between(1, 4)));
    const whileAlive = (step: () => void) => () => this.journal === journal && step();
    const journal: Journal = new Journal(
      (changes) => {
        const { heard, outbox, live } = this;
        const saved = { heard, said: outbox.length, live: new Map(live), groups: this.describeGroups() };
        const save = (): void => {
          this.saved = saved;
          for (const [key, value] of changes) value ? this.disk.set(key, value) : this.disk.delete(key);
          fromDisk(whileAlive(() => journal.written()));
        };
        toDisk(whileAlive(save));
      },
      (flush) => this.timeline.after(1, whileAlive(flush)),
    );
    this.journal = journal;
    new SavedRegistry(this.registry, journal, this.disk);
  }

  private catchUp(): void {
    while (!this.isAway && this.heard < this.inbox.length) {
      this.journal?.touch(this.sessions);
      this.inbox[this.heard++]();
      this.onHeard();
    }
  }

  private deliver(count: number): void {
    while (this.delivered < count) this.outbox[this.delivered++]();
  }

  private describeGroups(): string {
    const { registry } = this;
    return JSON.stringify(Array.from({ length: registry.counters.lastGroup }, (_, at) => registry.save(at + 1)));
  }

  private newRegistry(): Registry {
    return new Registry((taskId, notice) => this.tell(taskId, notice));
  }
}
