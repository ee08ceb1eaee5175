/** Counts the values that each task has sent and received, to notice one that is passed over in silence. */
import assert from 'node:assert/strict';
import type { Call } from './calls.ts';
import type { Moment } from './referee.ts';
import type { SimulatedTask } from './world.ts';

interface Entry {
  readonly task: SimulatedTask;
  readonly moment: Moment;
  readonly call: Call;
  readonly code?: string;
}

/** These say that the whole membership is over, and not only one operator or peer. */
const FINAL_CODES = ['STALE_GROUP', 'GROUP_BROKEN', 'ABORTED', 'SHAPE_MISMATCH', 'INVALID_ARGUMENT'];

export class Ledger {
  private readonly entries: Entry[] = [];

  /** A call has settled: with a value, or with an error of this code. */
  record(task: SimulatedTask, moment: Moment, call: Call, code?: string): void {
    this.entries.push({ task, moment, call, code });
  }

  /** A task that has received a value must have had all those that were sent before, or an error since. */
  checkNothingSkipped(task: SimulatedTask, { group, epoch, step }: Moment, { from = [] }: Call): void {
    const earlier = this.entries.filter(({ moment }) => moment.group === group && moment.epoch < epoch);
    const own = earlier.filter((entry) => entry.task === task);
    const resolved = (entry: Entry) => entry.moment.step.name === step.name && entry.code === undefined;
    for (const send of earlier.filter((entry) => resolved(entry) && entry.call.to?.includes(task.id))) {
      const { task: sender, moment } = send;
      const bothStayed = (sender.epochs.get(group.name) as number) >= epoch && moment.epoch >= firstEpoch(task, group);
      if (!from.includes(sender.id) || !bothStayed) continue;
      const sameEpoch = (entry: Entry) => resolved(entry) && entry.moment.epoch === moment.epoch;
      const sent = earlier.filter(
        (entry) => sameEpoch(entry) && entry.task === sender && entry.call.to?.includes(task.id),
      );
      const received = own.filter((entry) => sameEpoch(entry) && entry.call.from?.includes(sender.id));
      const warns = ({ code, moment: other, call }: Entry) =>
        code !== undefined &&
        other.epoch >= moment.epoch &&
        (FINAL_CODES.includes(code) ||
          (step.operator.kind === 'channel'
            ? other.step.name === step.name && call.from?.includes(sender.id)
            : other.step.operator.kind !== 'channel'));
      assert.ok(received.length >= sent.length || own.some(warns), `it skipped a value of ${sender.id} in silence`);
    }
  }

  /** Whether a call has told the task that this epoch, or a later one, is over. */
  hasWarned(task: SimulatedTask, epoch: number): boolean {
    return this.entries.some((entry) => entry.task === task && entry.moment.epoch >= epoch && entry.code !== undefined);
  }
}

function firstEpoch(task: SimulatedTask, { name }: Moment['group']): number {
  return task.firstEpochs.get(name) as number;
}
