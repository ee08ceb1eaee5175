import { DEFAULT_LIMITS, type Limits, overLimit } from '../limits.ts';
import { allocateMemory } from '../values/memory.ts';

const FIRST_BYTES = 8192;
const KEPT_BYTES = 2 ** 22;

/** Outputs between uses. One in use is not here, so a frame encoded from inside another gets its own. */
const spares: Output[] = [];

/** Bytes that grow at their end, up to `maxBytes`. */
export class Output {
  memory = allocateMemory(FIRST_BYTES);
  view = this.memory.view;
  capacity = FIRST_BYTES;
  position = 0;
  private limits: Limits = DEFAULT_LIMITS;

  static take(limits: Limits): Output {
    const output = spares.pop() ?? new Output();
    output.limits = limits;
    output.position = 0;
    return output;
  }

  release(): void {
    if (this.capacity <= KEPT_BYTES && spares.length < 2) spares.push(this);
  }

  /** Returns where the `size` new bytes start. It may replace `memory` and `view`. */
  reserve(size: number): number {
    const start = this.position;
    if (start + size > this.capacity) this.grow(start + size);
    this.position = start + size;
    return start;
  }

  private grow(needed: number): void {
    if (needed > this.limits.maxBytes) throw overLimit(this.limits, 'maxBytes');
    const larger = allocateMemory(Math.min(needed * 2, this.limits.maxBytes));
    larger.bytes.set(this.written());
    this.memory = larger;
    this.view = larger.view;
    this.capacity = larger.bytes.length;
  }

  byte(byte: number): void {
    const at = this.reserve(1);
    this.view.setUint8(at, byte);
  }

  append(bytes: Uint8Array): void {
    const at = this.reserve(bytes.length);
    this.memory.bytes.set(bytes, at);
  }

  written(): Uint8Array {
    return this.memory.before(this.position);
  }
}
