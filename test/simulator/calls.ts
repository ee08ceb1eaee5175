/** One member's part in one step: the call that it makes, and the result that the model expects. */
import type { Group, OperatorKind } from '../../packages/task/src/operators/types.ts';
import { evenCounts, type Loose, makeValue, reduced, shareAt } from './model.ts';
import type { Step } from './plan.ts';
import { hash, Random } from './random.ts';

export interface Call {
  /** Makes the caller's input afresh. */
  readonly input?: () => Loose;
  readonly expected?: Loose;
  readonly takesInto?: boolean;
  /** Its result is a list or a map of values, which fill an `into` end to end. */
  readonly collects?: boolean;
  /** For a call that only sends, or only receives: the task ids at the other end. */
  readonly to?: readonly string[];
  readonly from?: readonly string[];
  start(input: Loose, options: object): Promise<unknown>;
}

interface Scene {
  readonly op: Loose;
  readonly rank: number;
  readonly root: number;
  readonly members: readonly string[];
  readonly step: Step;
  /** Makes the same choices on every member. */
  readonly shared: Random;
  /** What a rank passes. */
  value(rank: number): Loose;
  /** The same, in a length of its own. */
  uneven(rank: number, to?: number): Loose;
  /** The reduction over all ranks but `without`. */
  total(without?: number): Loose;
  /** The reduction over the first `count` ranks. */
  prefix(count: number): Loose;
}

/** The root's counterparts are the other members, and theirs is the root. */
const counterparts = ({ rank, root, members }: Scene) =>
  members.filter((_, other) => (rank === root ? other !== root : other === root));
const sends = (scene: Scene, input: () => Loose): Call => ({
  input,
  to: counterparts(scene),
  start: (value, options) => scene.op.send(value, options),
});
const receives = (scene: Scene, expected: unknown): Call => ({
  expected,
  takesInto: true,
  from: counterparts(scene),
  start: (_, options) => scene.op.receive(options),
});
const receivesWithOwn = (scene: Scene, input: (() => Loose) | undefined, expected: unknown): Call => ({
  input,
  expected,
  from: counterparts(scene),
  start: (own, options) => scene.op.receive(input ? { own, ...options } : options),
});
const exchanges = ({ op }: Scene, input: () => Loose, expected: unknown): Call => ({ input, expected, start: op });
const scans = (scene: Scene, count: number): Call => ({
  ...exchanges(scene, () => scene.value(scene.rank), count > 0 ? scene.prefix(count) : undefined),
  takesInto: count > 0,
});

const CALLS: Record<OperatorKind, (scene: Scene) => Call | Call[]> = {
  broadcast(scene) {
    const { rank, root, value } = scene;
    return rank === root ? sends(scene, () => value(root)) : receives(scene, value(root));
  },
  sharedBroadcast(scene) {
    const { rank, root, value } = scene;
    return {
      ...(rank === root ? sends(scene, () => value(root)) : receives(scene, undefined)),
      expected: value(root),
      takesInto: false,
    };
  },
  reduce(scene) {
    const { rank, root, members, shared, value, total } = scene;
    if (rank !== root) return sends(scene, () => value(rank));
    const own = members.length === 1 || shared.chance(0.5);
    return { ...receivesWithOwn(scene, own ? () => value(rank) : undefined, total(own ? -1 : root)), takesInto: true };
  },
  scatter(scene) {
    const { op, rank, root, members, shared, step, value } = scene;
    const ordered = members.length === 1 || shared.chance(0.5);
    const order = ordered ? shared.shuffled(members).slice(0, shared.between(1, members.length)) : undefined;
    const receivers = order ?? members.filter((_, other) => other !== root);
    const counts = shared.chance(0.5) ? receivers.map(() => 0) : undefined;
    for (let item = 0; counts && item < step.length; item++) counts[shared.between(0, counts.length - 1)]++;
    const lengths = counts ?? evenCounts(step.length, receivers.length);
    const expected = shareAt(value(root), lengths, receivers.indexOf(members[rank]));
    if (rank !== root) return receives(scene, expected);
    const start = (items: unknown, options: object) => op.send(items, { order, counts, ...options });
    return { input: () => value(root), expected, to: counterparts(scene), start };
  },
  gather(scene) {
    const { rank, root, members, shared, uneven } = scene;
    if (rank !== root) return sends(scene, () => uneven(rank));
    const own = shared.chance(0.5);
    const entries = members.flatMap((id, from) => (own || from !== root ? [[id, uneven(from)] as const] : []));
    return { ...receivesWithOwn(scene, own ? () => uneven(rank) : undefined, new Map(entries)), collects: true };
  },
  allReduce: (scene) => ({ ...exchanges(scene, () => scene.value(scene.rank), scene.total()), takesInto: true }),
  scan: (scene) => scans(scene, scene.rank + 1),
  exclusiveScan: (scene) => scans(scene, scene.rank),
  reduceScatter(scene) {
    const { rank, members, step, value, total } = scene;
    const share = shareAt(total(), evenCounts(step.length, members.length), rank);
    return { ...exchanges(scene, () => value(rank), share), takesInto: true };
  },
  allGather(scene) {
    const { rank, members, uneven } = scene;
    const expected = members.map((_, from) => uneven(from));
    return { ...exchanges(scene, () => uneven(rank), expected), collects: true };
  },
  allToAll(scene) {
    const { rank, members, uneven } = scene;
    const expected = members.map((_, from) => uneven(from, rank));
    return { ...exchanges(scene, () => members.map((_, to) => uneven(rank, to)), expected), collects: true };
  },
  /** Everyone sends the same distance round, which may be none, and then receives. */
  channel({ op, rank, members, shared, step, uneven }) {
    const distance = shared.between(0, Math.min(2, members.length - 1));
    const to = members[(rank + distance) % members.length];
    const from = (rank + members.length - distance) % members.length;
    const fromAny = step.isOnly && shared.chance(0.7);
    const receiveAny = (options: object) =>
      op.receiveAny(options).then(
        ({ from: sender, value }) => (sender === members[from] ? value : `a value from ${sender}`),
        // Each failure is told once, and then the others are heard again.
        (error) =>
          error.code === 'MEMBER_FAILED' && error.taskId !== members[from]
            ? receiveAny(options)
            : Promise.reject(error),
      );
    return [
      { input: () => uneven(rank), to: [to], start: (value, options) => op.send(to, value, options) },
      {
        expected: uneven(from),
        takesInto: !fromAny,
        from: [members[from]],
        start: (_, options) => (fromAny ? receiveAny(options) : op.receive(members[from], options)),
      },
    ];
  },
  barrier: ({ op }) => ({ start: (_, options) => op(options) }),
};

/** Values depend on the epoch, so a frame from an old one would show as a wrong result. */
export function callsFor(group: Group<Loose>, epoch: number, rootId: string, step: Step): Call[] {
  const { members, rank } = group;
  const { name, operator, form, length, salt } = step;
  const value = (from: number) => makeValue(form, length, hash(salt, epoch, from), operator.reducer);
  const uneven = (from: number, to = -1) =>
    makeValue(form, hash(salt, from, to) % (length + 1), hash(salt, epoch, from, to));
  const total = (without = -1) =>
    reduced(operator.reducer, [...members.keys()].filter((from) => from !== without).map(value));
  const prefix = (count: number) => reduced(operator.reducer, [...members.keys()].slice(0, count).map(value));
  const named = step.root === undefined ? undefined : members[step.root % members.length];
  const scene = {
    op: group.ops[name],
    rank,
    root: members.indexOf(named ?? rootId),
    members,
    step,
    shared: new Random(salt),
  };
  const calls = [CALLS[operator.kind]({ ...scene, value, uneven, total, prefix })].flat();
  return calls.map((call) => ({ ...call, start: (input, options) => call.start(input, { ...options, root: named }) }));
}
