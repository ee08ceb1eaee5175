import { truncated } from '../codec-error.ts';
import { type Limits, overLimit, stackFault } from '../limits.ts';
import { allocateMemory, Memory } from './memory.ts';
import type { Registry } from './registry.ts';
import type { Settings } from './settings.ts';

/** A cursor over untrusted bytes, which holds the limits. Subclasses know the form. */
export abstract class Reading {
  // Declared, not defined: a field that starts as undefined would make the engine check its type at every use.
  declare protected readonly bytes: Uint8Array;
  declare protected readonly view: DataView;
  declare protected readonly limits: Limits;
  declare protected readonly registry: Registry;
  /** Where the input ends. The memory may go on. */
  declare protected readonly end: number;
  declare protected position: number;
  declare private values: number;

  constructor({ bytes, view }: Memory, start: number, end: number, limits: Limits, registry: Registry) {
    this.bytes = bytes;
    this.view = view;
    this.limits = limits;
    this.registry = registry;
    this.end = end;
    this.position = start;
    this.values = 0;
  }

  /** Steps over `size` bytes and returns where they start. */
  protected take(size: number): number {
    const start = this.position;
    if (size > this.end - start) throw truncated();
    this.position = start + size;
    return start;
  }

  /** Each value takes at least a byte, so the counts of all containers together cannot exceed the input's size. */
  protected enter(count: number, depth: number): void {
    if (depth >= this.limits.maxDepth) throw overLimit(this.limits, 'maxDepth');
    this.values += count;
    if (this.values > this.end) throw truncated();
    if (this.values > this.limits.maxValues) throw overLimit(this.limits, 'maxValues');
  }
}

const STAGING_BYTES = 2048;
/** Taken while in use, since a class's decode function may decode something of its own. */
let spareStaging: Memory | undefined;

/** Runs `read` on the input. A small one is copied, which costs less than making a view of it. */
export function readInput<Extra>(
  input: Uint8Array,
  settings: Settings,
  read: (memory: Memory, size: number, settings: Settings, extra: Extra) => unknown,
  extra: Extra,
): unknown {
  const size = input.length;
  if (size > settings.limits.maxBytes) throw overLimit(settings.limits, 'maxBytes');
  if (size === 0) throw truncated();
  const staging = spareStaging ?? allocateMemory(STAGING_BYTES);
  spareStaging = undefined;
  try {
    if (size > STAGING_BYTES) {
      return read(new Memory(new Uint8Array(input.buffer, input.byteOffset, size)), size, settings, extra);
    }
    staging.bytes.set(input);
    return read(staging, size, settings, extra);
  } catch (thrown) {
    throw stackFault(thrown);
  } finally {
    spareStaging = staging;
  }
}
