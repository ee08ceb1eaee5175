import { CALL_OPTIONS, checkOptionNames, invalid, ShoalError } from '@shoal/base';
import { ANY_RANK, type Work } from '../lanes/lane.ts';
import { signaturesOf } from '../operators/signature.ts';
import type { Group, GroupSplitOptions, Operators } from '../operators/types.ts';
import { builtInNumber } from './built-in-operators.ts';
import type { CallQueue } from './call-queue.ts';
import type { Membership } from './membership.ts';
import type { SplitChoice } from './messages.ts';

const MAX_KEY_LENGTH = 200;
const MAX_SUBGROUPS = 10_000;

/** A task's subgroups, by their numbers. */
export interface Subgroups {
  readonly count: number;
  open(subgroup: number, operators: Operators): Promise<Group<Operators>>;
  /** Leaves one that came too late for its call. */
  decline(subgroup: number): void;
}

/** One task's calls of `split` in one group. The driver hears all the choices and answers, so no frame is sent. */
export class Splits {
  /** Of the call that has asked. */
  private deliver: ((subgroup: number | undefined) => void) | undefined;

  constructor(private readonly subgroups: Subgroups) {}

  async split(
    membership: Membership,
    key: unknown,
    operators: Operators,
    options: GroupSplitOptions | undefined,
  ): Promise<Group<Operators> | undefined> {
    const queue = membership.queueAt({ operator: builtInNumber(membership.spec, 'split') });
    const subgroup = await queue.call(options, () => {
      if (this.subgroups.count >= MAX_SUBGROUPS) {
        throw new ShoalError(
          'LIMIT_EXCEEDED',
          `a task is in at most ${MAX_SUBGROUPS} subgroups: leave those that it is done with`,
        );
      }
      return this.ask(membership, queue, toChoice(key, operators, options));
    });
    return subgroup === undefined ? undefined : this.subgroups.open(subgroup, operators);
  }

  answered(subgroup: number | undefined): void {
    const { deliver } = this;
    this.deliver = undefined;
    if (deliver) deliver(subgroup);
    else if (subgroup !== undefined) this.subgroups.decline(subgroup);
  }

  private ask({ host, spec, epoch }: Membership, { lane }: CallQueue, choice: SplitChoice): Work<number | undefined> {
    let state: 'new' | 'asked' | 'answered' = 'new';
    let answer: number | undefined;
    return {
      isSend: false,
      parkedBytes: undefined,
      into: undefined,
      uncapturedBytes: 0,
      needsEvent: true,
      advance: () => {
        if (state !== 'new') return state === 'answered';
        state = 'asked';
        this.deliver = (subgroup) => {
          [state, answer] = ['answered', subgroup];
          lane.wake(ANY_RANK);
        };
        host.request({ type: 'split', group: spec.id, epoch, round: lane.round, choice });
        return false;
      },
      result: () => answer,
      cancel: () => {
        this.deliver = undefined;
      },
    };
  }
}

function toChoice(key: unknown, operators: Operators, options: GroupSplitOptions = {}): SplitChoice {
  checkOptionNames(options, [...CALL_OPTIONS, 'order']);
  const { order = 0 } = options;
  const isKey = typeof key === 'string' ? key.length <= MAX_KEY_LENGTH : key === undefined || Number.isFinite(key);
  if (!isKey)
    throw invalid('the key', `a finite number, a string of up to ${MAX_KEY_LENGTH} characters, or undefined`, key);
  if (!Number.isFinite(order)) throw invalid('order', 'a finite number', order);
  return { key: key as SplitChoice['key'], order, operators: signaturesOf(operators) };
}
