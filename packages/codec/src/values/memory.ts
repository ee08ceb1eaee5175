/** Views that end or start up to here are kept, since making one costs as much as copying hundreds of bytes. */
const KEPT_VIEWS = 256;

/** The same bytes under both of their interfaces. */
export class Memory {
  declare readonly bytes: Uint8Array;
  declare readonly view: DataView;
  private heads: Uint8Array[] | undefined = undefined;
  private tails: Uint8Array[] | undefined = undefined;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  before(end: number): Uint8Array {
    if (end >= KEPT_VIEWS) return this.bytes.subarray(0, end);
    this.heads ??= new Array(KEPT_VIEWS);
    this.heads[end] ??= this.bytes.subarray(0, end);
    return this.heads[end];
  }

  from(start: number): Uint8Array {
    if (start >= KEPT_VIEWS) return this.bytes.subarray(start);
    this.tails ??= new Array(KEPT_VIEWS);
    this.tails[start] ??= this.bytes.subarray(start);
    return this.tails[start];
  }
}

export function allocateMemory(size: number): Memory {
  return new Memory(new Uint8Array(size));
}
