/** What a simulated task does: its groups' steps, at its own pace and with options of its own choosing. */

import assert from 'node:assert/strict';
import type { ShoalError } from '../../packages/base/src/errors.ts';
import type { Group } from '../../packages/task/src/operators/types.ts';
import { type Call, callsFor } from './calls.ts';
import { LINK_FAULTS, type LinkFault } from './connections.ts';
import { intoFor, type Loose, makeValue, spoil } from './model.ts';
import type { FaultKind, GroupPlan, Plan, Step } from './plan.ts';
import { hash, type Random } from './random.ts';
import type { Moment, Referee } from './referee.ts';
import type { SimulatedTask, World } from './world.ts';

export const PLANNED_FAILURE = new Error('thrown on purpose');
const MAX_EPOCHS = 5;

type Mistake = Extract<FaultKind, 'abort' | 'impatience' | 'misfit' | 'refusal'>;

export class Member {
  private returning = false;

  constructor(
    private readonly task: SimulatedTask,
    private readonly plan: Plan,
    private readonly world: World,
    private readonly referee: Referee,
    private readonly random: Random,
  ) {}

  async run(): Promise<void> {
    const groups = this.plan.groups.filter(({ name }) => this.task.specs.some((spec) => spec.name === name));
    if (this.plan.concurrent) await Promise.all(groups.map((group) => this.work(group)));
    else for (const group of groups) if (!this.returning) await this.work(group);
  }

  private async work(plan: GroupPlan): Promise<void> {
    if (this.stops(plan, -1)) return;
    const pending: Promise<unknown>[] = [];
    try {
      let group = await this.task.groups.group(plan.operators, plan.name);
      if (plan.splits > 0) return await this.workInSubgroup(plan, group, plan.splits);
      for (let epochs = 1; ; epochs++) {
        const failed = await this.runEpoch(plan, group, pending);
        if (!plan.elastic || this.returning || epochs === MAX_EPOCHS) break;
        if (!failed && group.joiners === 0 && this.random.chance(0.7)) break;
        const next = group.regroup(this.random.chance(0.1) ? { signal: this.abortSoon() } : {});
        this.strikeSoon(plan, plan.steps.length);
        group = await next;
        this.referee.count('regroup');
      }
    } catch (error) {
      if (!plan.elastic || !['GROUP_ENDED', 'ABORTED'].includes((error as ShoalError).code)) throw error;
      this.referee.count((error as ShoalError).code);
    }
    await Promise.all(pending);
    this.strikeSoon(plan, plan.steps.length);
  }

  /** Splits `depth` times, checks who ends up where, and runs the steps there. It may leave each group on the way. */
  private async workInSubgroup(plan: GroupPlan, group: Group<Loose>, depth: number): Promise<void> {
    const { random, referee, task } = this;
    const pending: Promise<unknown>[] = [];
    if (depth === 0) await this.runEpoch({ ...plan, root: undefined, roots: {} }, group, pending);
    else {
      const choiceOf = (taskId: string, what: number) =>
        hash(plan.steps[0].salt, depth, what, group.members.indexOf(taskId));
      const keyOf = (taskId: string) => [0, 0, 'one', 'one', 0, undefined][choiceOf(taskId, 0) % 6];
      const orderOf = (taskId: string) => choiceOf(taskId, 1) % 3;
      const subgroup = await group.split(keyOf(task.id), plan.operators, { order: orderOf(task.id) }).catch((error) => {
        const step = { name: 'split' } as Step;
        if (!task.over) referee.check(task.id, () => referee.error({ group: plan, epoch: 0, index: 0, step }, error));
        return null;
      });
      if (subgroup === null) return;
      const same = group.members.filter((other) => keyOf(other) === keyOf(task.id));
      const expected =
        keyOf(task.id) === undefined ? undefined : same.sort((left, right) => orderOf(left) - orderOf(right));
      referee.check(task.id, () => assert.deepEqual(subgroup?.members.slice(), expected));
      referee.count('split');
      if (random.chance(0.3)) await group.leave();
      if (subgroup) await this.workInSubgroup(plan, subgroup, depth - 1);
    }
    await Promise.all(pending);
    this.strikeSoon(plan, plan.steps.length);
    if (!task.over && random.chance(0.5)) await group.leave();
  }

  /** Returns whether a call has failed. An elastic group's member then regroups with its other calls pending. */
  private async runEpoch(plan: GroupPlan, group: Group<Loose>, pending: Promise<unknown>[]): Promise<boolean> {
    const { random, task } = this;
    const epoch = task.epochs.get(group.name) as number;
    let failed = false;
    for (const [index, step] of plan.steps.entries()) {
      if (random.chance(0.3)) await this.world.timeline.sleep(random.between(1, 20));
      if (task.over || this.stops(plan, index) || (failed && plan.elastic)) return failed;
      if (plan.elastic && this.strikes('regroup', plan, index)) return true;
      const moment = { group: plan, epoch, index, step };
      this.referee.enter(moment);
      for (const call of callsFor(group, epoch, plan.roots[step.name] ?? plan.root ?? group.root, step)) {
        const borrow = random.chance(0.3);
        const isChannel = step.operator.kind === 'channel';
        const mistake = this.mistakeIn(moment, call);
        const retries = isChannel && (mistake === 'impatience' || mistake === 'misfit');
        const outcome = this.perform(moment, group, call, borrow, mistake).then((ok) => {
          failed ||= !ok;
        });
        pending.push(outcome);
        // A borrowed value is the caller's again only once it is taken, so a ring of such sends must not be awaited.
        if (retries || (!(isChannel && call.input && borrow) && random.chance(0.6))) await outcome;
      }
    }
    if (random.chance(0.8)) await Promise.all(pending);
    return failed;
  }

  private mistakeIn({ group, index, step }: Moment, call: Call): Mistake | undefined {
    const isChannel = step.operator.kind === 'channel';
    if (isChannel && !call.input && this.strikes('impatience', group)) return 'impatience';
    if (call.takesInto && this.strikes('misfit', group)) return 'misfit';
    if (this.strikes('refusal', group, index)) return 'refusal';
    // A channel's call may be withdrawn without breaking anything, and its peer would then rightly wait for ever.
    return !isChannel && this.strikes('abort', group, index) ? 'abort' : undefined;
  }

  /** A channel's call that fails through a mistake consumes nothing, so it is made again. A collective is passed over. */
  private start({ step }: Moment, call: Call, input: Loose, options: object, mistake?: Mistake): Promise<unknown> {
    if (!mistake) return call.start(input, options);
    const spoilt = {
      abort: () => ({ signal: this.abortSoon() }),
      impatience: () => ({ signal: this.abortSoon() }),
      misfit: () => ({ into: new Float32Array(1000) }),
      refusal: () => ({ timeoutMs: -1 }),
    }[mistake]();
    const first = call.start(input, { ...options, ...spoilt });
    if (step.operator.kind !== 'channel') return first;
    if (mistake === 'refusal') {
      const again = call.start(input, options);
      return Promise.all([again, assert.rejects(first, { code: 'INVALID_ARGUMENT' })]).then(() => again);
    }
    return first.catch(() => call.start(input, options));
  }

  private async perform(moment: Moment, group: Group<Loose>, call: Call, borrow: boolean, mistake?: Mistake) {
    const { referee, random, task } = this;
    const { group: plan, index, step } = moment;
    const what = `${task.id} in ${plan.name}.${step.name}, step ${index} of epoch ${moment.epoch}`;
    const mayDiffer = typeof step.operator.reducer === 'string' && call.input && group.members.length > 2;
    // The first rank of a scan hears from nobody, so its result is right whatever it passes.
    const hearsNobody = step.operator.kind === 'scan' && group.rank === 0;
    const odd = mayDiffer && !hearsNobody && this.strikes('mismatch', plan, index);
    const makeInput = odd ? oddInput(step, group.rank, random) : call.input;
    let input = makeInput?.();
    let into: Loose;
    if (call.takesInto && !odd && ArrayBuffer.isView(call.expected) && random.chance(0.5)) {
      into =
        input?.length === (call.expected as Loose).length && random.chance(0.5)
          ? input
          : (call.expected as Loose).slice();
      if (into !== input) spoil(into);
    }
    const pieces = call.collects ? [...call.expected.values()] : [];
    const collects = ArrayBuffer.isView(pieces[0]) && random.chance(0.5);
    const isInPlace = collects ? random.chance(0.5) : into === input;
    if (collects) ({ into, input } = intoFor(pieces, input, isInPlace));
    const outcome = this.start(moment, call, input, { borrow, into }, mistake);
    if (!borrow && !isInPlace) spoil(input);
    const { value, error } = await outcome.then(
      (value) => ({ value, error: undefined }),
      (error) => ({ value: undefined, error }),
    );
    if (task.over) return false;
    referee.count(error?.code ?? step.operator.kind, this.world.timeline.now);
    if (referee.isLinkFailure(error)) referee.linkBreaks.push({ task, epoch: moment.epoch });
    referee.ledger.record(task, moment, call, error?.code);
    referee.check(what, () => {
      if (!error && plan.elastic) referee.ledger.checkNothingSkipped(task, moment, call);
      if (error) referee.error(moment, error);
      else referee.value(moment, group.members.length, value, call.expected);
      if (collects && !error)
        assert.deepEqual(
          [...into],
          pieces.flatMap((piece) => [...piece]),
        );
      else if (into && !error) assert.equal(value, into);
      if (borrow && !isInPlace) assert.deepEqual(input, makeInput?.(), 'a borrowed input was changed');
    });
    for (const mine of [input, value, into]) spoil(mine);
    const left = into?.slice();
    if (into) referee.atEnd(what, () => assert.deepEqual(into, left, 'into was written after the call'));
    return !error;
  }

  /** Lets the faults that end a task strike. Returns whether it is to return now. */
  private stops(plan: GroupPlan, step: number): boolean {
    this.strikeSoon(plan, step);
    if (this.strikes('throw', plan, step)) throw PLANNED_FAILURE;
    if (!this.strikes('return', plan, step)) return false;
    this.returning = true;
    return true;
  }

  /** A fault strikes once, so a task's replacement is spared. */
  private strikes(kind: FaultKind, { name }: GroupPlan, step?: number): boolean {
    const { struck } = this.referee;
    const fault = this.plan.faults.find(
      (fault) =>
        fault.kind === kind &&
        fault.taskId === this.task.id &&
        fault.group === name &&
        fault.step === (step ?? fault.step) &&
        !struck.has(fault),
    );
    if (fault) struck.add(fault);
    return fault !== undefined;
  }

  /** Lets the faults that come from outside the task strike, in a moment. */
  private strikeSoon(plan: GroupPlan, step: number): void {
    const { world, random, task } = this;
    if (this.strikes('kill', plan, step))
      world.timeline.after(random.between(1, 15), () => task.over || world.kill(task.id));
    if (!this.strikes('link', plan, step)) return;
    const fault = random.pick(Object.keys(LINK_FAULTS)) as LinkFault;
    world.timeline.after(random.between(1, random.pick([2, 15])), () => {
      const others = random.shuffled([...world.evaluators.values()].filter((other) => other !== task.evaluator));
      for (const peer of others.slice(0, random.between(1, others.length + 1)))
        world.breakLink(task.evaluator, peer, fault, random);
      this.referee.count(fault);
    });
  }

  private abortSoon(): AbortSignal {
    const controller = new AbortController();
    this.world.timeline.after(this.random.between(1, 8), () => controller.abort('enough'));
    return controller.signal;
  }
}

/** Another type or another length than the step's, which no other odd member has either. */
function oddInput({ form, length }: Step, rank: number, random: Random): () => Loose {
  const hasLength = form !== 'number' && form !== 'bigint';
  if (!hasLength || random.chance(0.3)) return () => makeValue('inexact', 41 + rank, 0);
  const isShorter = length > rank && random.chance(0.5);
  return () => makeValue(form, isShorter ? length - rank - 1 : length + rank + 1, 0);
}
