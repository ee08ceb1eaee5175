import type { Change } from '@shoal/base/store';
import { decode, encode } from '@shoal/codec';
import type { GroupState, Registry } from '@shoal/registry';
import type { Journal, Journaled } from './journal.ts';

const COUNTERS = 'groups';
const GROUP = 'group/';

/** Restores a new registry from `state`, and journals it from then on. */
export class SavedRegistry implements Journaled {
  private readonly changed = new Set<number>();

  constructor(
    private readonly registry: Registry,
    journal: Journal,
    state: ReadonlyMap<string, Uint8Array>,
  ) {
    const counters = state.get(COUNTERS);
    if (counters) registry.restore(decode(counters) as Registry['counters'], valuesUnder<GroupState>(state, GROUP));
    registry.onChange = (group) => {
      this.changed.add(group);
      journal.touch(this);
    };
  }

  changes(): Change[] {
    const groups = [...this.changed].map((group): Change => {
      const state = this.registry.save(group);
      return [GROUP + group, state && encode(state)];
    });
    this.changed.clear();
    return [...groups, [COUNTERS, encode(this.registry.counters)]];
  }
}

export function valuesUnder<T>(state: ReadonlyMap<string, Uint8Array>, prefix: string): T[] {
  return [...state].filter(([key]) => key.startsWith(prefix)).map(([, bytes]) => decode(bytes) as T);
}
