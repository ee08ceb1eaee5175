// msgpackr hands an extension its own function for packing a value. The walk runs as such an extension, and passes on
// each value as soon as it is checked. So nothing is copied, and what was checked is what gets packed, even where a
// getter or a proxy would give something else the next time.
//
// This entry leaves out Node's streams and the native string extractor, which packing never uses.
import { addExtension, Packr, RESET_BUFFER_MODE, REUSE_BUFFER_MODE } from 'msgpackr/pack';
import { type Limits, overLimit } from '../limits.ts';
import { copyBytes } from '../values/binary.ts';

/** What msgpackr packs unchanged: not -0, a lone surrogate, or a bigint beyond 64 bits. */
export type Scalar = string | number | boolean | bigint | null | undefined;

type Reserve = (size: number) => { target: Uint8Array; position: number };
type Pack = (value: Scalar | Packer) => void;

/** One message on its way through msgpackr. Packing the packer itself emits the head or the bytes that it holds. */
export class Packer {
  /** Packs one scalar. */
  pack: Pack = ignore;
  private walk: (() => void) | undefined = undefined;
  private format = 0;
  private operand = 0;
  private operandSize = 0;
  private body: Uint8Array | undefined = undefined;

  /** Runs `walk`, which feeds this packer. The result is a copy, out of msgpackr's arena. */
  run(walk: () => void, limits: Limits): Uint8Array<ArrayBuffer> {
    this.walk = walk;
    let arena: Arena | undefined;
    try {
      arena = packr.pack(this, REUSE_BUFFER_MODE | RESET_BUFFER_MODE) as Uint8Array as Arena;
    } finally {
      // Later, because this call may itself be running inside somebody's msgpackr extension.
      if (arena === undefined || arena.length > KEPT_ARENA_BYTES) queueMicrotask(releaseArena);
    }
    if (arena.end - arena.start > limits.maxBytes) throw overLimit(limits, 'maxBytes');
    return copyBytes(arena, arena.start, arena.end);
  }

  /** A format byte and a big-endian operand. */
  head(format: number, operand = 0, operandSize = 0): void {
    this.format = format;
    this.operand = operand;
    this.operandSize = operandSize;
    this.pack(this);
  }

  /** Bytes to go as they are. */
  bytes(body: Uint8Array): void {
    this.body = body;
    this.pack(this);
    this.body = undefined;
  }

  array(length: number): void {
    if (length < 16) this.head(0x90 + length);
    else this.wide(0xdc, length);
  }

  map(size: number): void {
    if (size < 16) this.head(0x80 + size);
    else this.wide(0xde, size);
  }

  bin(bytes: Uint8Array): void {
    if (bytes.length < 0x100) this.head(0xc4, bytes.length, 1);
    else this.wide(0xc5, bytes.length);
    this.bytes(bytes);
  }

  ext(type: number, data: Uint8Array): void {
    const fixed = [1, 2, 4, 8, 16].indexOf(data.length);
    if (fixed < 0 && data.length < 0x100) this.head(0xc7, data.length, 1);
    else if (fixed < 0) this.wide(0xc8, data.length);
    else this.head(0xd4 + fixed);
    this.head(type & 0xff);
    this.bytes(data);
  }

  /** `format` has a 16-bit size, and the one after it a 32-bit size. */
  private wide(format: number, size: number): void {
    if (size < 0x10000) this.head(format, size, 2);
    else this.head(format + 1, size, 4);
  }

  /** For msgpackr to call. */
  emit(reserve: Reserve, pack: Pack): void {
    if (this.walk !== undefined) {
      this.start(this.walk, reserve, pack);
    } else if (this.body !== undefined) {
      const { target, position } = reserve(this.body.length);
      target.set(this.body, position);
    } else {
      const size = this.operandSize;
      const { target, position } = reserve(1 + size);
      target[position] = this.format;
      for (let i = 0; i < size; i++) target[position + size - i] = this.operand >>> (8 * i);
    }
  }

  private start(walk: () => void, reserve: Reserve, pack: Pack): void {
    this.walk = undefined;
    this.pack = pack;
    // msgpackr sets its arena aside until an extension has reserved.
    reserve(0);
    walk();
  }
}

function emit(packer: Packer, reserve: Reserve, pack: Pack): void {
  packer.emit(reserve, pack);
}

function ignore(): void {}

type Arena = Uint8Array & { start: number; end: number };

// msgpackr's registry is global. A private class under a type that no byte can hold collides with nobody's entry.
addExtension({ Class: Packer, type: 256, pack: emit as never });

const packr = new Packr({ useRecords: false });
const KEPT_ARENA_BYTES = 2 ** 24;

function releaseArena(): void {
  packr.useBuffer(globalThis.Buffer?.alloc(8192) ?? new Uint8Array(8192));
}
