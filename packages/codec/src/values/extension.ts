/** A MessagePack extension value that this codec gives no meaning to. It encodes back as it came. */
export class Extension {
  /** From -128 to 127. */
  readonly type: number;
  readonly data: Uint8Array;

  constructor(type: number, data: Uint8Array) {
    this.type = type;
    this.data = data;
  }
}

export const UNDEFINED_TYPE = 0;
export const TIMESTAMP_TYPE = -1;
/** With one byte of data, at the head of an array: the array is a tagged value. */
export const TAG_TYPE = 0x53;
