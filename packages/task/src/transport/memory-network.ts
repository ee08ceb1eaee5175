import type { Contact } from '../groups/messages.ts';
import type { Network } from './network.ts';
import type { Pipe } from './pipe.ts';

/** The network of an evaluator whose peers are all in its own thread. */
export class MemoryNetwork implements Network {
  settledCalls = 0;
  pendingCalls = 0;
  private readonly pipes = new Map<string, Pipe>();

  constructor(private readonly open: (evaluatorId: string) => Pipe) {}

  pipeTo({ evaluatorId }: Contact): Pipe {
    const pipe = this.pipes.get(evaluatorId) ?? this.open(evaluatorId);
    this.pipes.set(evaluatorId, pipe);
    return pipe;
  }

  poll(): void {}

  awaitingNeighbours(): void {}

  forget(evaluatorId: string): void {
    this.pipes.get(evaluatorId)?.close();
    this.pipes.delete(evaluatorId);
  }

  close(): void {
    for (const evaluatorId of this.pipes.keys()) this.forget(evaluatorId);
  }
}
