import { type CheckpointReport, type Contact, type Fault, type Holding, latestWhole } from '@shoal/task';

const MAX_LISTED_RECOVERIES = 20;

export interface RecoveryRecord {
  readonly number: number;
  readonly time: number;
  readonly reason: string;
  /** The number that it resumed from. */
  readonly checkpoint?: number;
}

/** A `Healing` as plain data. */
export type HealingState = Omit<Healing, 'place' | 'hear' | 'lose' | 'count' | 'resume'>;

/**
 * What the driver knows of one group's checkpoints and losses. It never holds a state, and `restore` does not depend on
 * it. A recovery is `lose`, then `count` once every task has ended, then `resume`. It has no sockets or clocks.
 */
export class Healing {
  /** `epoch` is the one in which it was made or restored. */
  checkpoint: (NonNullable<CheckpointReport['latest']> & { readonly time: number }) | undefined;
  /** The latest ones, oldest first. */
  recoveries: readonly RecoveryRecord[] = [];
  /** Set during a recovery. */
  loss: { readonly fault: Fault; readonly isCounted: boolean } | undefined;
  lossesInARow = 0;
  /** By evaluator id, what it held when its task ended. */
  held: Record<string, readonly Holding[]> = {};
  /** By rank, where the first attempt ran. */
  homes: NonNullable<Contact['home']>[] = [];
  /** The highest number of any checkpoint so far. */
  furthest = 0;
  atLastLoss = { furthest: 0, survivor: 0 };
  /** With `#`, so that it is no part of the state. */
  readonly #changed: () => void;

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** The contact of a rank's task, with its home if it is somewhere else now. */
  place(rank: number, contact: Contact): Contact {
    const { machine, location } = contact;
    this.#changed();
    this.homes[rank] ??= { machine, location };
    const home = this.homes[rank];
    return home.machine === machine && home.location === location ? contact : { ...contact, home };
  }

  /** Returns a warning if a `restore` has found nothing although there was a checkpoint. */
  hear(evaluatorId: string, { latest, held, time = 0 }: CheckpointReport): string | undefined {
    const known = this.checkpoint;
    this.#changed();
    if (held) this.held[evaluatorId] = held;
    if (!latest || (known && (latest.epoch - known.epoch || latest.number - known.number) <= 0)) return undefined;
    this.furthest = Math.max(this.furthest, latest.number);
    this.checkpoint = latest.number > 0 ? { ...latest, time } : undefined;
    return known && !this.checkpoint ? describeTotalLoss(known.number) : undefined;
  }

  lose(fault: Fault): void {
    this.loss = { fault, isCounted: false };
    this.#changed();
  }

  /**
   * Counts the loss, once, and returns how many there have been in a row. A checkpoint starts the count again only if
   * the job has got further with it, or one that dies at the same point every time would be retried for ever.
   */
  count(survivors: readonly string[]): number {
    const { loss, furthest, atLastLoss } = this;
    if (!loss || loss.isCounted) return this.lossesInARow;
    this.#changed();
    const survivor = survivingNumber(this.held, survivors) ?? 0;
    const hasProgressed = survivor > atLastLoss.survivor || furthest > atLastLoss.furthest;
    this.furthest = Math.max(furthest, survivor);
    this.atLastLoss = { furthest: this.furthest, survivor };
    this.loss = { ...loss, isCounted: true };
    this.lossesInARow = hasProgressed ? 1 : this.lossesInARow + 1;
    return this.lossesInARow;
  }

  /** The tasks are about to run again on `evaluators`. Returns a line for the log. */
  resume(evaluators: readonly string[], time: number): string {
    const known = this.checkpoint;
    const checkpoint = survivingNumber(this.held, evaluators);
    const number = (this.recoveries.at(-1)?.number ?? 0) + 1;
    const recovery = { number, time, reason: this.loss?.fault.message ?? '', checkpoint };
    this.recoveries = [...this.recoveries, recovery].slice(-MAX_LISTED_RECOVERIES);
    this.loss = undefined;
    this.held = {};
    this.#changed();
    if (checkpoint !== undefined) return `recovery ${number} resumes from checkpoint ${checkpoint}`;
    this.checkpoint = undefined;
    const why = known ? describeTotalLoss(known.number) : 'no checkpoint is left, so all members start from nothing';
    return `recovery ${number}: ${why}`;
  }
}

function survivingNumber(held: Healing['held'], evaluators: readonly string[]): number | undefined {
  return latestWhole(evaluators.flatMap((id) => held[id] ?? []))?.number;
}

function describeTotalLoss(number: number): string {
  return `every copy of a state of checkpoint ${number} is lost, so all members start from nothing`;
}
