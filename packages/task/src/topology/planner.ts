/** Chooses how each value travels, by the cost model. A choice depends only on the value's size and on the routes. */
import { getOrInsert } from '@shoal/base';
import type { CostModel, Estimate, Profile } from './cost-model.ts';
import type { Topology } from './layout.ts';
import { type Pipeline, ringPipeline, type Stripe, sharesPipeline, treePipelines } from './pipelines.ts';
import type { Placement } from './placement.ts';
import { profileOfTrees } from './profiles.ts';
import { allGatherRounds, allToAllRounds, type Rounds } from './rounds.ts';
import type { Tree } from './tree.ts';

/** What combining a byte that is in cache costs, against moving one between members. */
const COMBINING_PER_MOVING = 0.15;

/** A broadcast and a reduce are each other's mirror image, and so are one pattern: `rooted`. */
export type Pattern = 'rooted' | 'allReduce' | 'reduceScatter' | 'allGather';

/** A pipeline as one member runs it for one size. */
export interface Schedule {
  readonly shape: Pipeline['shape'];
  readonly stripes: readonly Stripe[];
  readonly segmentBytes: number;
}

/** Without rounds, every value goes directly. With them, those of up to `bundledBytes` go in bundles. */
export interface AllToAllPlan {
  readonly rounds: Rounds | undefined;
  readonly bundledBytes: number;
}

/** What a planner needs of `Routes`. */
export interface PlannedRoutes {
  readonly placement: Placement;
  readonly model: CostModel;
  readonly rank: number;
  readonly root: number;
  readonly topology: Topology;
  readonly pipelineBytes: number | undefined;
  readonly tree: Tree;
  readonly domainForest: Tree;
  readonly meetingForest: Tree;
  shared<T>(name: string, compute: () => T): T;
}

interface Candidate extends Estimate {
  readonly pipeline: Pipeline;
}

/** Several members that send to one at once get less through its link than one would. */
const COLLISION_FACTOR = 1.25;
/** About how much of a long message a relay has before it passes any on. */
const FRAME_BYTES = 64 * 1024;
/**
 * In calls back to back, the stripes of trees drift apart, and the relays of the late one cannot catch up. So trees must
 * promise to save this share of the time, or else this many microseconds.
 */
const LEAST_GAIN_OF_TREES = { share: 0.1, micros: 400 };

export class Planner {
  private readonly stripes = new Map<Pipeline, readonly Stripe[]>();
  private readonly latest: { [Name in Pattern]?: { bytes: number; schedule: Schedule | undefined } } = {};
  private transposing: AllToAllPlan | undefined;
  private gathering: Rounds | undefined;

  constructor(private readonly routes: PlannedRoutes) {}

  /** Undefined for a value that is best sent whole. For an allGather, `bytes` is one value's size times the members. */
  choose(pattern: Pattern, bytes: number): Schedule | undefined {
    const latest = this.latest[pattern];
    if (latest?.bytes === bytes) return latest.schedule;
    const schedule = this.isPipelined(pattern, bytes) ? this.pipeline(pattern, bytes) : undefined;
    this.latest[pattern] = { bytes, schedule };
    return schedule;
  }

  /** The fastest pipeline for a value that is known to take one. */
  pipeline(pattern: Pattern, bytes: number): Schedule {
    const { pipeline, segmentBytes } = this.fastest(pattern, bytes);
    const stripes = getOrInsert(this.stripes, pipeline, () => pipeline.stripesAt(this.routes.rank));
    return { shape: pipeline.shape, stripes, segmentBytes };
  }

  pipelinesFor(pattern: Pattern): readonly Pipeline[] {
    const { routes } = this;
    const { placement, model, root, topology } = routes;
    return routes.shared(`pipelines ${pattern}`, () => {
      if (pattern === 'allGather') return [sharesPipeline(placement, model)];
      if (pattern === 'reduceScatter') return [...this.pipelinesFor('allGather'), ...this.pipelinesFor('allReduce')];
      const trees = treePipelines(placement, model, root, pattern === 'rooted');
      const allowed = topology === 'chain' ? trees.filter(({ shape }) => shape === 'chain') : trees;
      return pattern === 'rooted' || placement.span === 'far' ? allowed : [ringPipeline(placement, model), ...allowed];
    });
  }

  /**
   * From this size a direct allReduce goes in shares. Whole operands cost each member more bytes to move, except in a
   * pair, and more to combine. Shares cost a second latency. Two sites send each other as much either way.
   */
  get directSharesFromBytes(): number {
    const { pipelineBytes, model, placement } = this.routes;
    const { size, span } = placement;
    if (pipelineBytes !== undefined) return pipelineBytes / (size * (size - 1));
    const extraPerByte = (size - 1) * (1 - 2 / size + COMBINING_PER_MOVING);
    return span === 'far' ? Number.POSITIVE_INFINITY : model.bytesInFlight(span) / extraPerByte;
  }

  /** Recursive doubling sends the whole value in each of its rounds, and a chain of ranks has a step for each member. */
  scansAlongChain(bytes: number): boolean {
    const { pipelineBytes, model, placement } = this.routes;
    if (pipelineBytes !== undefined) return bytes >= pipelineBytes;
    const { latency, perByte } = model.links[placement.span];
    const rounds = 32 - Math.clz32(placement.size - 1);
    return (
      model.whole(this.wholeProfile('chain'), Math.min(bytes, FRAME_BYTES)) + bytes * perByte <
      rounds * (latency + bytes * perByte)
    );
  }

  get allGatherRounds(): Rounds {
    const { domainForest, model, placement, rank } = this.routes;
    this.gathering ??= allGatherRounds(domainForest, rank, model.partners(placement.span, domainForest.roots.length));
    return this.gathering;
  }

  planAllToAll(): AllToAllPlan {
    this.transposing ??= this.compareAllToAlls();
    return this.transposing;
  }

  private compareAllToAlls(): AllToAllPlan {
    const { placement, model, rank, topology } = this.routes;
    const widest = placement.sites(0).reduce((one, other) => (other.length > one.length ? other : one));
    const kind = placement.linkBetween(widest[0], widest[widest.length - 1]);
    const { latency, perMessage, perByte } = model.links[kind];
    const { rounds } = allToAllRounds(placement, model, widest[0]);
    const messages = rounds.reduce((total, { sends }) => total + sends.length, 0);
    const saved = (placement.size - 1 - messages) * perMessage - (rounds.length - 1) * latency;
    if (topology !== 'auto' || saved <= 0) return { rounds: undefined, bundledBytes: 0 };
    // A bundled value is sent again in most rounds, and one that is not takes a message of its own.
    const bundledBytes = perMessage / (perByte * Math.max(1, rounds.length - 1));
    return { rounds: allToAllRounds(placement, model, rank), bundledBytes };
  }

  private isPipelined(pattern: Pattern, bytes: number): boolean {
    const { pipelineBytes, model, placement } = this.routes;
    if (pipelineBytes !== undefined) return bytes >= pipelineBytes;
    // No cut pays for a value that leaves faster than one more message, so most jobs never work out a pipeline.
    const { perByte, perMessage } = model.links[placement.span];
    if (bytes * perByte <= perMessage) return false;
    const whole = this.wholeProfile(pattern);
    // Beside a pipeline, the tree carries shapes. In an allGather the relays of a site have to wait for those.
    const announcing = pattern === 'allGather' && placement.span !== 'far' ? whole.latency : 2 * perMessage;
    return this.fastest(pattern, bytes).micros + announcing < model.whole(whole, bytes);
  }

  private fastest(pattern: Pattern, bytes: number): Candidate {
    return this.pipelinesFor(pattern)
      .map((pipeline) => ({ pipeline, ...this.routes.model.pipelined(pipeline.profile, bytes) }))
      .reduce((best, other) => (withMargin(other) < withMargin(best) ? other : best));
  }

  private wholeProfile(pattern: Pattern | 'chain'): Profile {
    const { routes } = this;
    const { placement, model } = routes;
    const profileOf = ({ parents }: Tree, bothWays: boolean): Profile => {
      const byRank = Int32Array.from(placement.places, (_, rank) => parents.get(rank) ?? -1);
      return profileOfTrees(placement, model, [byRank], bothWays);
    };
    return routes.shared(`whole ${pattern}`, () => {
      if (pattern === 'chain') {
        return profileOfTrees(placement, model, [Int32Array.from(placement.places, (_, rank) => rank - 1)], false);
      }
      if (pattern === 'rooted') return profileOf(routes.tree, false);
      if (pattern !== 'allGather') return profileOf(routes.meetingForest, true);
      // Each root receives everything that is not its own, and passes it down its tree.
      const down = profileOf(routes.domainForest, false);
      const share = 1 - 1 / routes.domainForest.roots.length;
      const { latency, perByte } = model.links[placement.span];
      const perSegmentByte = down.perSegmentByte + COLLISION_FACTOR * share * perByte;
      return { ...down, latency: down.latency + latency, perSegmentByte };
    });
  }
}

function withMargin({ pipeline, micros }: Candidate): number {
  if (pipeline.shape !== 'trees') return micros;
  return micros + Math.min(LEAST_GAIN_OF_TREES.share * micros, LEAST_GAIN_OF_TREES.micros);
}
