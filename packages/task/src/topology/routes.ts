import type { Tuning } from '../tuning.ts';
import type { Layout, Topology } from './layout.ts';
import type { Tree } from './tree.ts';

/** Every pair needs a ring of its own, and each member works in proportion to their number. */
const MAX_DIRECT_SIZE = 8;

/** The paths of one operator in one epoch, worked out when first used. */
export class Routes {
  /** From this size a value is worth a pipeline. Topologies that the user chose as trees never are. */
  readonly pipelineBytes: number;
  /** Whether members send straight to each other, and not through relays. */
  readonly isDirect: boolean;
  private plainTree: Tree | undefined;

  constructor(
    private readonly layout: Layout,
    readonly root: number,
    readonly topology: Topology,
    tuning: Tuning,
  ) {
    const { size, spansHosts } = layout;
    this.isDirect = size <= 2 || (size <= MAX_DIRECT_SIZE && !spansHosts && topology === 'auto');
    const perMember = layout.spansHosts ? tuning.networkPipelineBytes : tuning.localPipelineBytes;
    const pipelines = topology === 'auto' || topology === 'chain';
    this.pipelineBytes = pipelines ? perMember * layout.size : Number.POSITIVE_INFINITY;
  }

  get spansHosts(): boolean {
    return this.layout.spansHosts;
  }

  get tree(): Tree {
    this.plainTree ??= this.layout.tree(this.root, this.isDirect ? 'flat' : this.topology);
    return this.plainTree;
  }

  get orderedTree(): Tree {
    return this.layout.orderedTree(this.root, this.topology);
  }

  get wideTree(): Tree {
    return this.layout.wideTree(this.root, this.topology);
  }

  /** The chain from the root, which is also the ring. */
  get tour(): readonly number[] {
    return this.layout.tour(this.root);
  }

  get hosts(): readonly (readonly number[])[] {
    return this.layout.hosts(this.root);
  }
}
