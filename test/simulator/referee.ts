/** Judges every outcome: the model's value, or a ShoalError that a fault which has struck accounts for. */

import assert from 'node:assert/strict';
import { type ErrorCode, ShoalError } from '../../packages/base/src/errors.ts';
import { Ledger } from './ledger.ts';
import type { Loose } from './model.ts';
import type { FaultKind, FaultPlan, GroupPlan, Step } from './plan.ts';
import { hash } from './random.ts';

const CODES: Record<FaultKind, ErrorCode[]> = {
  return: ['MEMBER_FINISHED'],
  abort: ['ABORTED', 'GROUP_BROKEN'],
  impatience: ['ABORTED', 'GROUP_BROKEN'],
  mismatch: ['SHAPE_MISMATCH', 'GROUP_BROKEN'],
  refusal: ['INVALID_ARGUMENT', 'GROUP_BROKEN'],
  misfit: ['INVALID_ARGUMENT', 'GROUP_BROKEN'],
  regroup: [],
  link: [],
  throw: ['MEMBER_FAILED'],
  kill: ['MEMBER_FAILED'],
};

/** One step, as one epoch runs it. */
export interface Moment {
  readonly group: GroupPlan;
  readonly epoch: number;
  readonly index: number;
  readonly step: Step;
}

export class Referee {
  readonly problems: unknown[] = [];
  readonly struck = new Set<FaultPlan>();
  readonly ledger = new Ledger();
  /** Tasks that failed as they returned, because a link had lost what they sent. */
  readonly unacknowledged = new Set<string>();
  /** The tasks that a call has told of a broken link, with the epochs. */
  readonly linkBreaks: { task: unknown; epoch: number }[] = [];
  /** How often each outcome came up: an operator's kind for a right value, or an error's code. */
  readonly tally = new Map<string, number>();
  /** Differs between runs whose outcomes came in a different order. */
  digest = 0;
  private readonly bits = new Map<string, unknown>();
  private readonly entered = new Map<string, number>();
  private readonly finalChecks: (() => void)[] = [];

  check(what: string, assertion: () => void): void {
    try {
      assertion();
    } catch (cause) {
      this.problems.push(new Error(`${what}: ${(cause as Error).message}`, { cause }));
    }
  }

  atEnd(what: string, assertion: () => void): void {
    this.finalChecks.push(() => this.check(what, assertion));
  }

  finish(): void {
    for (const check of this.finalChecks) check();
  }

  count(outcome: string, when = 0): void {
    this.tally.set(outcome, (this.tally.get(outcome) ?? 0) + 1);
    this.digest = hash(this.digest, outcome.length, when);
  }

  enter({ epoch, index }: Moment): void {
    this.entered.set(`${epoch} ${index}`, (this.entered.get(`${epoch} ${index}`) ?? 0) + 1);
  }

  value({ epoch, index, step }: Moment, size: number, actual: Loose, expected: Loose): void {
    const key = `${epoch} ${index}`;
    if (step.operator.kind === 'barrier') assert.equal(this.entered.get(key), size, 'it passed the barrier early');
    if (expected instanceof Map) assert.deepEqual([...actual], [...expected]);
    else if (step.form !== 'inexact' || !expected) assert.deepEqual(actual, expected);
    else {
      assert.equal(actual.length, expected.length);
      for (const [at, item] of actual.entries()) assert.ok(Math.abs(item / expected[at] - 1) < 1e-12, 'a wrong sum');
      // In a scan, each rank has a sum of its own.
      if (/scan$/i.test(step.operator.kind)) return;
      if (!this.bits.has(key)) this.bits.set(key, actual.slice());
      assert.deepEqual(actual, this.bits.get(key), 'members got different bits');
    }
  }

  /** A link to a task that was killed counts as broken if the driver hears of the link first. */
  isLinkFailure(error: unknown): boolean {
    const peer = error instanceof ShoalError && /the link between \S+ and (\S+) broke/.exec(error.message)?.[1];
    const causes = ({ kind, taskId }: FaultPlan) => kind === 'link' || (kind === 'kill' && taskId === peer);
    return Boolean(peer) && [...this.struck].some(causes);
  }

  error({ group, index, step }: Moment, error: unknown): void {
    assert.ok(error instanceof ShoalError, error as Error);
    assert.deepEqual(
      [error.group?.split('/')[0], error.operator, typeof error.round],
      [group.name, step.name, 'number'],
    );
    assert.ok(error.taskId, 'the error names no task');
    // Members of an elastic group regroup and return as they please.
    if (group.elastic && ['STALE_GROUP', 'MEMBER_FINISHED'].includes(error.code)) return;
    if (error.code === 'MEMBER_FAILED' && this.unacknowledged.has(error.taskId as string)) return;
    if (this.isLinkFailure(error)) return;
    const accountsForIt = (fault: FaultPlan): boolean => {
      if (!CODES[fault.kind].includes(error.code)) return false;
      // Whoever hears of a mismatch, however late, is told the shapes.
      if (fault.kind === 'mismatch' && !/ passed .*, but /.test(error.message)) return false;
      if (fault.kind === 'return')
        return fault.group < group.name || (fault.group === group.name && fault.step <= index);
      // A failed member is named, and a broken epoch is no other group's business.
      return error.code === 'MEMBER_FAILED' ? error.taskId === fault.taskId : fault.group === group.name;
    };
    assert.ok([...this.struck].some(accountsForIt), `no fault accounts for ${error.code}: ${error.message}`);
  }
}
