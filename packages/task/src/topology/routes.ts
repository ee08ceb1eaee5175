import type { Tuning } from '../tuning.ts';
import { CostModel } from './cost-model.ts';
import type { Layout, Topology } from './layout.ts';
import type { Placement, RankLists } from './placement.ts';
import { Planner } from './planner.ts';
import { buildForest, type ForestPlan, type Tree, treeAt } from './tree.ts';

/** Every pair needs a ring of its own, and each member works in proportion to their number. */
const MAX_DIRECT_SIZE = 8;
/** All of a scatter or a gather passes through the root anyway, so relays pay only by saving it links. */
const WIDE_FAN_OUT = 32;
/** An exchange takes a message for each pair. */
const MAX_EXCHANGING_HOSTS = 3;

type TreeName = 'plain' | 'ordered' | 'wide' | 'domains' | 'meeting';

/** The paths of one operator from one root, worked out when first used. All members compute the same. */
export class Routes {
  readonly placement: Placement;
  readonly rank: number;
  readonly model: CostModel;
  readonly planner: Planner = new Planner(this);
  /** Whether members send straight to each other, and not through relays. */
  readonly isDirect: boolean;
  /** Set where options overrule the cost model: a value is pipelined from this size, and never below it. */
  readonly pipelineBytes: number | undefined;
  private readonly trees: { [Name in TreeName]?: Tree } = {};

  constructor(
    layout: Layout,
    readonly root: number,
    readonly topology: Topology,
    tuning: Tuning,
  ) {
    this.placement = layout.placement;
    this.rank = layout.rank;
    this.model = new CostModel(tuning);
    const { size } = this.placement;
    this.isDirect = size <= 2 || (size <= MAX_DIRECT_SIZE && !this.spansHosts && topology === 'auto');
    const perMember = this.spansHosts ? tuning.networkPipelineBytes : tuning.localPipelineBytes;
    const isFixed = topology !== 'auto' && topology !== 'chain';
    this.pipelineBytes = isFixed ? Number.POSITIVE_INFINITY : perMember && perMember * size;
  }

  get spansHosts(): boolean {
    return this.placement.span !== 'local';
  }

  get tree(): Tree {
    return this.trees.plain ?? this.grow('plain', [this.tour], this.isDirect ? 'flat' : this.topology);
  }

  /** A tree whose every subtree is a range of ranks, for reducers that are not commutative. */
  get orderedTree(): Tree {
    return this.trees.ordered ?? this.grow('ordered', [[...this.placement.places.keys()]], this.topology);
  }

  /** For values that differ per member. It enters each site once. */
  get wideTree(): Tree {
    if (this.topology !== 'auto') return this.tree;
    if (this.trees.wide) return this.trees.wide;
    const sites = this.placement.places.map((place) => place.slice(0, 1));
    return this.grow('wide', [this.tour], { fanOut: WIDE_FAN_OUT }, sites);
  }

  /** A tree for each site or, where there is one site, for each host or member. */
  get domainForest(): Tree {
    if (this.topology !== 'auto') return this.tree;
    return this.trees.domains ?? this.grow('domains', this.placement.domains(this.root), 'auto');
  }

  /** For a result that all need. Where the roots of `domainForest` are few, an exchange among them saves a latency. */
  get meetingForest(): Tree {
    const { span } = this.placement;
    this.trees.meeting ??=
      span === 'far' || (span === 'network' && this.hosts.length <= MAX_EXCHANGING_HOSTS)
        ? this.domainForest
        : this.tree;
    return this.trees.meeting;
  }

  /** Every rank from the root on, so that each host, rack and site is one stretch. */
  get tour(): readonly number[] {
    return this.placement.tour(this.root);
  }

  get hosts(): RankLists {
    return this.placement.hosts(this.root);
  }

  /** What is the same for all members is shared among those of one thread, and among operators. */
  shared<T>(name: string, compute: () => T): T {
    return this.placement.cached(`${name} ${this.root} ${JSON.stringify(this.topology)} ${this.model.key}`, compute);
  }

  private grow(name: TreeName, orders: RankLists, topology: Topology, domains?: ForestPlan['places']): Tree {
    const { placement, model } = this;
    const fanOut = (leaders: readonly number[]): number => {
      if (topology !== 'auto')
        return typeof topology === 'object' ? topology.fanOut : topology === 'flat' ? leaders.length : 1;
      return model.fanOut(placement.linkBetween(leaders[0], leaders[1]), leaders.length);
    };
    const roots = orders.length === 1 ? [this.root] : orders.map(([first]) => first);
    const places = topology === 'auto' ? placement.places : domains;
    const forest = this.shared(name, () => buildForest({ orders, roots, fanOut, places }));
    this.trees[name] = treeAt(forest, this.rank);
    return this.trees[name];
  }
}
