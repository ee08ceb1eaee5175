import { truncated } from '../codec-error.ts';
import { type Limits, overLimit } from '../limits.ts';
import type { ClassRegistry } from './classes.ts';
import type { Settings } from './settings.ts';

/** A cursor over untrusted bytes, which holds the limits. Subclasses know the form. */
export abstract class Reading {
  protected readonly bytes: Uint8Array;
  protected readonly limits: Limits;
  protected readonly classes: ClassRegistry;
  protected readonly end: number;
  protected position = 0;
  private values = 0;

  constructor(bytes: Uint8Array, { limits, classes }: Settings) {
    if (bytes.length > limits.maxBytes) throw overLimit(limits, 'maxBytes');
    this.bytes = bytes;
    this.end = bytes.length;
    this.limits = limits;
    this.classes = classes;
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
