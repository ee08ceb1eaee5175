import { greet, type Link, linkedPair } from '@shoal/wire';
import { Router } from '../groups/router.ts';
import { MemoryNetwork } from '../transport/memory-network.ts';
import { MemoryPipe } from '../transport/memory-pipe.ts';
import { Evaluator } from './evaluator.ts';
import type { EvaluatorBoot, EvaluatorGreeting } from './protocol.ts';

/** Evaluators in the driver's own thread. They speak the same protocol as any other, through memory. */
export class InlineEvaluators {
  private readonly evaluators = new Map<string, Evaluator>();

  constructor(private readonly onExit: (evaluatorId: string, code: number) => void) {}

  /** Returns the driver's end of the control link. */
  start(boot: EvaluatorBoot): Link {
    const { id, host, machine, location, tuning } = boot;
    const network = new MemoryNetwork((peerId) => {
      const sink = this.evaluators.get(peerId)?.router ?? { frame(): void {} };
      return new MemoryPipe(sink, tuning.segmentBytes, (deliver) => setImmediate(deliver));
    });
    const exit = (code: number): void => this.stop(id, code);
    const evaluator = new Evaluator(boot, { router: new Router(), network, taskChanged() {}, linkDropped() {}, exit });
    this.evaluators.set(id, evaluator);
    const [near, far] = linkedPair();
    const greeting: EvaluatorGreeting = {
      id,
      host,
      pid: process.pid,
      contact: { evaluatorId: id, host, machine, location },
    };
    greet(near, greeting);
    evaluator.attach(near);
    return far;
  }

  /** A task's code cannot be stopped here, but it is cut off from its groups and from the driver. */
  stop(id: string, code: number): void {
    const evaluator = this.evaluators.get(id);
    if (!evaluator) return;
    this.evaluators.delete(id);
    evaluator.halt();
    setImmediate(() => this.onExit(id, code));
  }
}
