/** Everything that a seed decides before the run: who is where, which calls they make, and what goes wrong. */
import * as declarations from '../../packages/task/src/operators/declare.ts';
import { hasRoot } from '../../packages/task/src/operators/signature.ts';
import type { Operator, OperatorKind } from '../../packages/task/src/operators/types.ts';
import type { Topology } from '../../packages/task/src/topology/layout.ts';
import { ARRAY_CLASSES, NAMED_REDUCERS } from '../../packages/task/src/values/element-types.ts';
import { concatenateInPlace, type Form, TEXT_CODEC } from './model.ts';
import type { Random } from './random.ts';
import type { Place } from './world.ts';

export const FAULTS = [
  'return',
  'abort',
  'impatience',
  'mismatch',
  'refusal',
  'misfit',
  'regroup',
  'throw',
  'kill',
  'link',
] as const;
export type FaultKind = (typeof FAULTS)[number];

export interface Step {
  readonly name: string;
  readonly operator: Operator;
  readonly form: Form;
  readonly length: number;
  /** The calls name their own root: this rank, modulo the size. */
  readonly root?: number;
  /** No other step uses its operator, so a channel has one value to give. */
  readonly isOnly?: boolean;
  /** Seeds the values, and the choices that all members must share. */
  readonly salt: number;
}

export interface GroupPlan {
  readonly name: string;
  readonly taskIds: readonly string[];
  readonly operators: Record<string, Operator>;
  readonly root?: string;
  readonly roots: Record<string, string>;
  readonly elastic?: { min: number };
  readonly steps: readonly Step[];
  /** The steps run in a subgroup that is this many splits down. */
  readonly splits: number;
}

/** A fault strikes when its task reaches a step of a group. */
export interface FaultPlan {
  readonly kind: FaultKind;
  readonly taskId: string;
  readonly group: string;
  /** One past the last step means as the task regroups or returns, and -1 before it opens the group. */
  readonly step: number;
}

export interface Plan {
  readonly places: ReadonlyMap<string, Place>;
  readonly groups: readonly GroupPlan[];
  readonly faults: readonly FaultPlan[];
  /** Whether tasks work in all their groups at once, or in one after the other. */
  readonly concurrent: boolean;
}

const declare = { ...declarations };
export const KINDS = Object.keys(declare) as OperatorKind[];
const TOPOLOGIES: Topology[] = ['auto', 'auto', 'auto', 'flat', 'chain', { fanOut: 1 }, { fanOut: 2 }, { fanOut: 3 }];

/** Those whose algorithms differ once a group is wide, and which such a group therefore uses most. */
const WIDE_KINDS: OperatorKind[] = ['broadcast', 'reduce', 'allReduce', 'allReduce', 'reduceScatter', 'allToAll'];
const WIDE_SIZE = 11;
/** Members can leave these before anyone finds that their shapes differ, so `reduce` and the scans come most often. */
const REDUCING_KINDS: OperatorKind[] = ['reduce', 'reduce', 'scan', 'exclusiveScan', 'allReduce', 'reduceScatter'];

export function makePlan(
  random: Random,
  size = random.chance(0.1) ? random.between(WIDE_SIZE, 15) : random.between(1, random.pick([4, 7, 7, 10])),
): Plan {
  const taskIds = Array.from({ length: size }, (_, index) => `t${index}`);
  const spread = [random.pick([1, 1, 2, 3]), random.pick([1, 1, 2, 3]), random.pick([1, 2, 3, 20])];
  if (size >= WIDE_SIZE && random.chance(0.7)) spread[2] = 20;
  const places = new Map(taskIds.map((taskId) => [taskId, makePlace(random, spread)]));
  const count = random.pick([1, 1, 2, 3]);
  const elastic = random.chance(0.3);
  const hasOddShapes = !elastic && random.chance(0.15);
  // Only the last group is elastic: tasks that wait for each other's regroup in two groups would deadlock by design.
  const groups = Array.from({ length: count }, (_, index) => {
    const members = index === 0 ? taskIds : random.shuffled(taskIds).slice(0, random.between(1, size));
    return makeGroup(random, `g${index}`, members, elastic && index === count - 1, hasOddShapes);
  });
  const faultCount = random.pick(elastic || hasOddShapes ? [0, 1, 2, 3, 4] : [0, 0, 0, 1, 1, 2]);
  const faults = Array.from({ length: faultCount }, () => {
    const { name, taskIds, steps } = elastic && random.chance(0.7) ? groups[count - 1] : random.pick(groups);
    const likely: FaultKind[] = elastic ? ['kill', 'kill', 'link', 'regroup'] : ['link'];
    const kind = hasOddShapes ? 'mismatch' : random.pick(random.chance(elastic ? 0.6 : 0.3) ? likely : FAULTS);
    // A link is most dangerous to lose as a member returns or regroups.
    const step = kind === 'link' && random.chance(0.5) ? steps.length : random.between(-1, steps.length);
    return { kind, taskId: random.pick(taskIds), group: name, step };
  });
  const concurrent = !elastic && faults.filter(({ kind }) => kind === 'return').length < 2 && random.chance(0.5);
  // A receive from anyone whose sender has returned rightly waits for the others, who may wait for it in a later step.
  const mayWaitForAll = faults.some(({ kind }) => kind === 'return');
  const namingSenders = (group: GroupPlan) => ({
    ...group,
    steps: group.steps.map((step) => ({ ...step, isOnly: false })),
  });
  return { places, groups: mayWaitForAll ? groups.map(namingSenders) : groups, faults, concurrent };
}

/** `spread` is how many sites there may be, how many racks in each, and how many hosts in each of those. */
function makePlace(random: Random, spread: readonly number[]): Place {
  const names = ['dc', 'rack'].map((level, depth) => `/${level}${random.between(1, spread[depth])}`);
  const location = names.slice(0, spread[0] > 1 && random.chance(0.2) ? random.between(0, 1) : 2).join('');
  return { location, machine: `${location}:${random.between(1, spread[2])}` };
}

function makeGroup(random: Random, name: string, taskIds: string[], elastic: boolean, reduces: boolean): GroupPlan {
  const operators: Record<string, Operator> = {};
  const roots: Record<string, string> = {};
  for (let index = random.between(1, 3); index > 0; index--) {
    const isWide = taskIds.length >= WIDE_SIZE && random.chance(0.7);
    const kind = random.pick(reduces ? REDUCING_KINDS : isWide ? WIDE_KINDS : KINDS);
    operators[`${kind}${index}`] = makeOperator(random, kind, isWide ? 'auto' : random.pick(TOPOLOGIES));
    if (hasRoot({ kind }) && random.chance(0.4)) roots[`${kind}${index}`] = random.pick(taskIds);
  }
  const steps = Array.from({ length: random.between(1, 5) }, () => {
    const [name, operator] = random.pick(Object.entries(operators));
    const length = random.pick([0, 1, Math.min(taskIds.length - 1, 64), random.between(2, 9), random.between(10, 40)]);
    const root = hasRoot(operator) && random.chance(0.3) ? random.between(0, 100) : undefined;
    return { name, operator, form: makeForm(random, operator), length, root, salt: random.between(0, 2 ** 30) };
  });
  const isOnly = ({ name }: Step) => steps.filter((step) => step.name === name).length === 1;
  const root = random.chance(0.5) ? random.pick(taskIds) : undefined;
  const min = random.between(1, taskIds.length);
  return {
    name,
    taskIds,
    operators,
    root,
    roots,
    splits: elastic ? 0 : random.pick([0, 0, 0, 0, 1, 2]),
    steps: steps.map((step) => ({ ...step, isOnly: isOnly(step) })),
    elastic: elastic ? { min } : undefined,
  };
}

function makeOperator(random: Random, kind: OperatorKind, topology: Topology): Operator {
  const options = { topology, codec: kind !== 'scatter' && random.chance(0.15) ? TEXT_CODEC : undefined };
  if (kind === 'barrier' || kind === 'sharedBroadcast') return declare[kind]();
  if (kind === 'reduceScatter') return declare.reduceScatter(random.pick(NAMED_REDUCERS));
  if (!['reduce', 'allReduce', 'scan', 'exclusiveScan'].includes(kind)) return declare[kind](options as never);
  if (random.chance(0.35)) return declare[kind](concatenateInPlace, options as never);
  return declare[kind]<number>(random.pick([...NAMED_REDUCERS, 'sum']), { topology });
}

function makeForm(random: Random, { kind, reducer, codec }: Operator): Form {
  const array = random.pick(ARRAY_CLASSES);
  if (codec || typeof reducer === 'function') return 'list';
  if (kind === 'reduceScatter' || kind === 'sharedBroadcast') return array;
  if (reducer === 'sum' && random.chance(0.3)) return 'inexact';
  if (reducer) return random.pick<Form>([array, array, array, 'number', 'bigint', 'model']);
  return random.pick<Form>(kind === 'scatter' ? [array, 'list'] : [array, array, 'list', 'record']);
}
