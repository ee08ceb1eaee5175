// This entry leaves out Node's streams and the native string extractor, which packing never uses.
import { addExtension, Packr, RESET_BUFFER_MODE, REUSE_BUFFER_MODE } from 'msgpackr/pack';
import { type Limits, overLimit } from '../limits.ts';
import { copyBytes } from '../values/binary.ts';

/** Bytes for the packer to emit as they are: a format byte, a big-endian length, an extension type, the body. */
export class Verbatim {
  readonly head: number[];
  readonly body: Uint8Array | undefined;

  constructor(head: number[], body?: Uint8Array) {
    this.head = head;
    this.body = body;
  }
}

type Reserve = (size: number) => { target: Uint8Array; position: number };

function packVerbatim({ head, body }: Verbatim, reserve: Reserve): void {
  const { target, position } = reserve(head.length + (body?.length ?? 0));
  for (let i = 0; i < head.length; i++) target[position + i] = head[i];
  if (body) target.set(body, position + head.length);
}

// msgpackr's registry is global. A private class under a type that no byte can hold collides with nobody's entry.
addExtension({ Class: Verbatim, type: 256, pack: packVerbatim as never });

/** `format` is the 8-bit member of a family whose 16- and 32-bit members follow it. */
function sizedHead(format: number, size: number): number[] {
  if (size < 0x100) return [format, size];
  if (size < 0x10000) return [format + 1, size >> 8, size & 0xff];
  return [format + 2, size >>> 24, (size >> 16) & 0xff, (size >> 8) & 0xff, size & 0xff];
}

export function bin(bytes: Uint8Array): Verbatim {
  return new Verbatim(sizedHead(0xc4, bytes.length), bytes);
}

export function ext(type: number, data: Uint8Array): Verbatim {
  const fixed = [1, 2, 4, 8, 16].indexOf(data.length);
  return new Verbatim([...(fixed < 0 ? sizedHead(0xc7, data.length) : [0xd4 + fixed]), type & 0xff], data);
}

const packr = new Packr({ useRecords: false, variableMapSize: true, moreTypes: false, structuredClone: false });
const KEPT_ARENA_BYTES = 2 ** 24;

function releaseArena(): void {
  packr.useBuffer(globalThis.Buffer?.alloc(8192) ?? new Uint8Array(8192));
}

/** Gives exactly `length` bytes, which need not be cleared. */
export type Allocate = (length: number) => Uint8Array;

/** `safe` holds only what msgpackr leaves unchanged. The result is a copy, out of msgpackr's arena. */
export function pack(safe: unknown, limits: Limits, allocate?: Allocate): Uint8Array {
  const arena = packr.pack(safe, REUSE_BUFFER_MODE | RESET_BUFFER_MODE) as Uint8Array as Uint8Array & {
    start: number;
    end: number;
  };
  // Later, because this call may itself be running inside somebody's msgpackr extension.
  if (arena.length > KEPT_ARENA_BYTES) queueMicrotask(releaseArena);
  if (arena.end - arena.start > limits.maxBytes) throw overLimit(limits, 'maxBytes');
  if (!allocate) return copyBytes(arena, arena.start, arena.end);
  const copy = allocate(arena.end - arena.start);
  copy.set(arena.subarray(arena.start, arena.end));
  return copy;
}
