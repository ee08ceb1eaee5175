import { messageOf } from '@shoal/base';
import type { RunContext } from '../engine.ts';
import type { Kubectl } from './kubectl.ts';
import { REGION_LABEL, ZONE_LABEL } from './manifests.ts';
import type { Pod } from './problems.ts';

type Labels = Pod['metadata']['labels'];

/** Finds `/REGION/ZONE` for the node of each Pod, with one request for all the nodes that there are. */
export class NodeLocations {
  private readonly asked = new Set<string>();
  private readonly labels = new Map<string, Labels>();
  private listing: Promise<void> = Promise.resolve();
  private warned = false;

  constructor(
    private readonly run: RunContext,
    private readonly kubectl: Kubectl,
    private readonly found: (node: string, location: string) => void,
  ) {}

  locate({ metadata, spec: { nodeName: node } }: Pod): void {
    if (!node || this.asked.has(node)) return;
    this.asked.add(node);
    // Newer versions of Kubernetes copy the two labels to the Pod, where a user needs no cluster-wide right to read them.
    if (metadata.labels[ZONE_LABEL]) this.labels.set(node, metadata.labels);
    this.listing = this.listing.then(async () => {
      if (!this.labels.has(node)) await this.list();
      const labels = this.labels.get(node) ?? {};
      this.found(node, `/${[labels[REGION_LABEL], labels[ZONE_LABEL]].filter(Boolean).join('/')}`);
    });
  }

  private async list(): Promise<void> {
    const format = '--output=jsonpath={range .items[*]}{.metadata.name} {.metadata.labels}{"\\n"}{end}';
    try {
      const lines = (await this.kubectl.get('nodes', '--request-timeout=30s', format)).matchAll(/^(\S+) (.+)$/gm);
      for (const [, node, labels] of lines) this.labels.set(node, JSON.parse(labels));
    } catch (error) {
      if (!this.warned && !this.run.signal.aborted) this.run.note(`workers get no locations: ${messageOf(error)}`);
      this.warned = true;
      for (const node of this.asked) this.labels.set(node, this.labels.get(node) ?? {});
    }
  }
}
