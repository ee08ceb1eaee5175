/**
 * Runs a pipeline: every stripe's segments are combined on their way up its tree and copied on their way down, each as
 * soon as it has come. Chains, rings and double binary trees differ only in those trees. It goes on beside whatever else
 * the call's algorithm does, and the call ends when both have.
 *
 * Working in place is safe: a finished segment reaches a member only after its own part in that segment has left.
 */
import { getOrInsert } from '@shoal/base';
import { SEGMENT, type Sink, type StepLane } from '../lanes/steps.ts';
import type { Combine } from '../reducers/combine.ts';
import type { Stripe } from '../topology/pipelines.ts';
import type { Schedule } from '../topology/planner.ts';
import type { Links } from '../topology/tree.ts';
import { allocate } from '../values/allocate.ts';
import { copyBytes } from '../values/copy-bytes.ts';
import { sliceOf } from '../values/memory.ts';
import { Stage, type StagePlan } from './stage.ts';

export interface Reduction {
  /** Undefined at a root that adds nothing. */
  readonly input: Uint8Array | undefined;
  /** As long as `input`, and possibly the same memory. A member with nobody below it in a reduce never writes it. */
  readonly output: Uint8Array;
  readonly combine: Combine;
}

/** Cuts an array into the segments of each stripe. */
export type Cut = (bytes: Uint8Array) => Uint8Array[][];

/** A segment names its flow, which is its stripe and one of these. */
const UP = 0;
const ACROSS = 1;
const DOWN = 2;
const flowOf = (stripe: number, leg: number): number => 3 * stripe + leg;

export class PipelineRun {
  private readonly stages = new Map<number, Stage>();
  /** By flow, segments that came before this member knew the value's size. */
  private readonly early = new Map<number, [from: number, bytes: Uint8Array][]>();

  /** Make one before the first receive, since others' segments may come whatever this member's own value is. */
  constructor(private readonly lane: StepLane) {
    lane.onSegment = (from, flow, total) => this.stages.get(flow)?.accept(from, total) ?? this.keep(from, flow, total);
  }

  /** Copies `parts` from the root of the stripes into the other members' `parts`. */
  spread(parts: readonly Uint8Array[], stripes: readonly Links[], segmentBytes: number, firstStripe = 0): void {
    const segments = deal(parts, stripes.length, segmentBytes);
    const passes = stripes.map((links, stripe) => this.descend(firstStripe + stripe, links, segments[stripe]));
    if (stripes[0].parent < 0) interleave(segments, (stripe, bytes, index) => passes[stripe](bytes, index));
  }

  /** Combines each stripe at its roots. With `toAll`, every member gets it from there. */
  reduce({ input, output, combine }: Reduction, { stripes }: Schedule, cut: Cut, toAll: boolean): void {
    const { rank } = this.lane;
    const outputs = cut(output);
    const stages = stripes.map(({ up, down, roots }, stripe) => {
      const finish = this.descend(stripe, toAll ? down : ALONE, outputs[stripe]);
      const sources = input ? [rank, ...up.children] : up.children;
      const plan = { sources, outputs: outputs[stripe], combine, finished: finish };
      if (up.parent >= 0) plan.finished = (bytes) => this.send([up.parent], flowOf(stripe, UP), bytes);
      else if (roots.length > 1) return this.add(flowOf(stripe, UP), this.exchange(stripe, roots, plan));
      return this.add(flowOf(stripe, UP), plan);
    });
    if (input)
      interleave(input === output ? outputs : cut(input), (stripe, bytes) => stages[stripe].offer(rank, bytes));
  }

  /** The output may be the input, so a root writes it only once its own subtotal is formed, in memory of its own. */
  private exchange(stripe: number, roots: Stripe['roots'], plan: StagePlan): StagePlan {
    const { rank } = this.lane;
    const flow = flowOf(stripe, ACROSS);
    const scratch = (): Uint8Array[] => plan.outputs.map(({ length }) => allocate(length));
    const across = this.add(flow, { ...plan, sources: roots, outputs: roots[0] === rank ? plan.outputs : scratch() });
    const peers = roots.filter((root) => root !== rank);
    const outputs = scratch();
    const finished = (bytes: Uint8Array, index: number): void => {
      this.send(peers, flow, land(outputs[index], bytes));
      across.offer(rank, outputs[index]);
    };
    return { ...plan, outputs, finished };
  }

  /** Receives a stripe from above, if there is anybody. Returns what passes a finished segment on. */
  private descend(stripe: number, { parent, children }: Links, outputs: readonly Uint8Array[]): StagePlan['finished'] {
    const flow = flowOf(stripe, DOWN);
    const finished = (bytes: Uint8Array, index: number): void => this.send(children, flow, land(outputs[index], bytes));
    if (parent >= 0) this.add(flow, { sources: [parent], outputs, finished });
    return finished;
  }

  private add(flow: number, plan: StagePlan): Stage {
    const { lane } = this;
    const stage = new Stage(plan);
    this.stages.set(flow, stage);
    for (const from of plan.sources) if (from !== lane.rank) lane.expectSegments(from, plan.outputs.length);
    for (const [from, bytes] of this.early.get(flow) ?? []) stage.offer(from, bytes);
    this.early.delete(flow);
    return stage;
  }

  private send(ranks: readonly number[], flow: number, bytes: Uint8Array): void {
    for (const to of ranks) this.lane.send(to, SEGMENT, bytes, flow);
  }

  private keep(from: number, flow: number, total: number): Sink {
    const target = allocate(total);
    const end = (): void => {
      const stage = this.stages.get(flow);
      if (stage) stage.offer(from, target);
      else getOrInsert(this.early, flow, () => []).push([from, target]);
    };
    return { target, end };
  }
}

const ALONE: Links = { parent: -1, children: [] };

/** Cuts `parts` into segments, and deals those to the stripes in turn. */
export function deal(parts: readonly Uint8Array[], stripes: number, segmentBytes: number): Uint8Array[][] {
  const dealt = Array.from({ length: stripes }, (): Uint8Array[] => []);
  let next = 0;
  for (const bytes of parts) {
    for (let start = 0; start < bytes.length; start += segmentBytes) {
      dealt[next++ % stripes].push(sliceOf(bytes, start, Math.min(bytes.length, start + segmentBytes)));
    }
  }
  return dealt;
}

export function evenCut({ stripes, segmentBytes }: Schedule): Cut {
  return (bytes) => deal([bytes], stripes.length, segmentBytes);
}

/** Every stripe's first segment, then every second, so that stripes which share a link start together. */
function interleave(
  stripes: readonly Uint8Array[][],
  use: (stripe: number, bytes: Uint8Array, index: number) => void,
): void {
  for (let index = 0, found = true; found; index++) {
    found = false;
    for (let stripe = 0; stripe < stripes.length; stripe++) {
      if (index >= stripes[stripe].length) continue;
      found = true;
      use(stripe, stripes[stripe][index], index);
    }
  }
}

function land(output: Uint8Array, bytes: Uint8Array): Uint8Array {
  if (bytes !== output) copyBytes(output, 0, bytes);
  return output;
}
