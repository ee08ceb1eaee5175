/** Counts what one call of an operator puts on the links, when every link takes one tick and has room for anything. */
import * as declare from '../../packages/task/src/operators/declare.ts';
import type { Operator, OperatorKind } from '../../packages/task/src/operators/types.ts';
import { DEFAULT_TUNING } from '../../packages/task/src/tuning.ts';
import type { Loose } from './model.ts';
import { type Place, World } from './world.ts';

export interface Traffic {
  /** The longest run of frames that each had to wait for the one before. */
  readonly steps: number;
  /** Frames that carry bytes. */
  readonly frames: readonly { from: Place; to: Place; bytes: number }[];
  readonly bytes: number;
  /** The most that any one member sent or received. */
  readonly busiest: number;
}

/** `value` is what a member passes, or for a scatter and an allToAll what it cuts into shares. */
type Part = (op: Loose, isRoot: boolean, value: Float64Array, size: number) => Promise<unknown>;

const fromRoot: Part = (op, isRoot, value) => (isRoot ? op.send(value, { borrow: true }) : op.receive());
const toRoot: Part = (op, isRoot, value) => (isRoot ? op.receive({ own: value }) : op.send(value, { borrow: true }));
const amongAll: Part = (op, _, value) => op(value);

export const MEASURED = {
  barrier: [declare.barrier(), (op) => op()],
  broadcast: [declare.broadcast(), fromRoot],
  scatter: [declare.scatter(), fromRoot],
  gather: [declare.gather(), toRoot],
  reduce: [declare.reduce<Float64Array>('sum'), toRoot],
  allReduce: [declare.allReduce<Float64Array>('sum'), amongAll],
  reduceScatter: [declare.reduceScatter('sum'), amongAll],
  allGather: [declare.allGather(), amongAll],
  allToAll: [
    declare.allToAll(),
    (op, _, value, size) => op(new Array(size).fill(value.subarray(0, value.length / size))),
  ],
} satisfies Partial<Record<OperatorKind, [Operator, Part]>>;

export type MeasuredKind = keyof typeof MEASURED;

export async function measure(
  kind: MeasuredKind,
  places: readonly Place[],
  valueBytes: number,
  { root = 0, tuning = {} } = {},
): Promise<Traffic> {
  const [op, part]: [Operator, Part] = MEASURED[kind];
  const frames: Traffic['frames'][number][] = [];
  const loads = new Map<string, number>();
  const ticks = new Set<number>();
  const world: World = new World({
    tuning: { ...DEFAULT_TUNING, ...tuning, windowBytes: 2 ** 40, sendGraceMs: 0 },
    pipeFrames: Number.POSITIVE_INFINITY,
    delays: () => () => 1,
    onFrame(from, to, bytes): void {
      ticks.add(world.timeline.now);
      if (bytes === 0) return;
      frames.push({ from, to, bytes });
      for (const end of [`${from.evaluatorId}>`, `>${to.evaluatorId}`]) loads.set(end, (loads.get(end) ?? 0) + bytes);
    },
  });
  const group = world.registry.declare('measured', { size: places.length, operators: { op }, root: `t${root}` });
  const value = new Float64Array(valueBytes / 8);
  for (const [rank, place] of places.entries()) {
    world.submit(world.allocate(place), `t${rank}`, [group], async ({ groups }) => {
      const { ops } = await groups.group({ op });
      await part(ops.op, rank === root, value, places.length);
    });
  }
  await world.timeline.run(() => true);
  if (world.live.size > 0) throw new Error(`${kind} did not finish`);
  const bytes = frames.reduce((sum, frame) => sum + frame.bytes, 0);
  return { steps: ticks.size, frames, bytes, busiest: Math.max(0, ...loads.values()) };
}
