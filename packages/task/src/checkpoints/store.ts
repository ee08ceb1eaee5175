import { type Payload, recycle } from '../values/payload.ts';
import { type CheckpointId, compareCheckpoints, type Holding } from './holdings.ts';

/** What checkpoints need of their evaluator. */
export interface CheckpointHost {
  /** By group name, the stores that outlast a task. A spawn closes its evaluators, which frees them. */
  readonly stores: Map<string, CheckpointStore>;
  /** The least time between two reports to the driver, which a loop of checkpoints would otherwise flood. */
  readonly reportMs: number;
}

/** The encoded states that one member holds for one group: its own, and those whose buddy it is. */
export class CheckpointStore {
  private entries: { readonly id: CheckpointId; readonly states: Map<number, Payload> }[] = [];

  /** The store takes over the state's memory. */
  put(id: CheckpointId, rank: number, state: Payload): void {
    const states = this.statesOf(id);
    if (states) states.set(rank, state);
    else this.entries.push({ id, states: new Map([[rank, state]]) });
  }

  get(id: CheckpointId, rank: number): Payload | undefined {
    return this.statesOf(id)?.get(rank);
  }

  holdings(): Holding[] {
    return this.entries.map(({ id, states }) => ({ ...id, ranks: [...states.keys()] }));
  }

  /** Frees all but the states of `ranks` in one checkpoint. The next one reuses the memory, and saves its page faults. */
  keepOnly(id: CheckpointId | undefined, ranks: readonly number[]): void {
    const kept = id && this.statesOf(id);
    for (const { states } of this.entries) {
      for (const [rank, state] of states) {
        if (states === kept && ranks.includes(rank)) continue;
        states.delete(rank);
        recycle(state);
      }
    }
    this.entries = this.entries.filter(({ states }) => states === kept);
  }

  private statesOf(id: CheckpointId): Map<number, Payload> | undefined {
    return this.entries.find((entry) => compareCheckpoints(entry.id, id) === 0)?.states;
  }
}
