import { getOrInsert } from '@shoal/base';
import type { Contact, Network } from './network.ts';
import type { Pipe } from './pipe.ts';
import { Poller } from './poller.ts';

/** The network of an evaluator whose peers are all in its own thread. */
export class MemoryNetwork implements Network {
  readonly poller = new Poller(0);
  private readonly pipes = new Map<string, Pipe>();

  constructor(private readonly open: (evaluatorId: string) => Pipe) {}

  pipeTo({ evaluatorId }: Contact): Pipe {
    return getOrInsert(this.pipes, evaluatorId, () => this.open(evaluatorId));
  }

  forget(evaluatorId: string): void {
    this.pipes.get(evaluatorId)?.close();
    this.pipes.delete(evaluatorId);
  }

  close(): void {
    for (const evaluatorId of this.pipes.keys()) this.forget(evaluatorId);
  }
}
