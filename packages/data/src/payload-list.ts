/**
 * Payloads and numbers end to end in one buffer, which rank 0 passes on unread. As a codec value, a batch of small
 * payloads would cost twice as much. Each item starts with a tag. A number follows as a float64. A payload follows as a
 * count of parts, each with its length, all as uint32. A large part has only `LARGE_BYTES` there, and is not copied in.
 */

import { ShoalError } from '@shoal/base';
import { copyBytes, type Payload } from '@shoal/task';
import type { Packed } from './values.ts';

/** With large parts, the buffer and then each of them. */
export type PayloadList = Uint8Array | Uint8Array[];

/** Any other tag is a payload's type. */
const NUMBER = 0xff;
const LARGE_BYTES = 128 * 1024;

export function isPayloadList(message: unknown): message is PayloadList {
  return message instanceof Uint8Array || Array.isArray(message);
}

/** The list borrows the large parts. */
export function joinPayloads(items: readonly Packed[]): PayloadList {
  let size = 0;
  for (const item of items) size += typeof item === 'number' ? 9 : inlineBytes(item);
  // From Node's pool, but not a Buffer, which the codec would have to mark as one.
  const { buffer, byteOffset } = Buffer.allocUnsafe(size);
  const bytes = new Uint8Array(buffer, byteOffset, size);
  const view = new DataView(buffer, byteOffset, size);
  const chunks: Uint8Array[] = [bytes];
  let at = 0;
  for (const item of items) {
    if (typeof item === 'number') {
      view.setUint8(at, NUMBER);
      view.setFloat64(at + 1, item, true);
      at += 9;
      continue;
    }
    view.setUint8(at, item.type);
    view.setUint32(at + 1, item.parts.length, true);
    at += 5;
    for (const part of item.parts) {
      view.setUint32(at, Math.min(part.length, LARGE_BYTES), true);
      at += 4;
      if (part.length >= LARGE_BYTES) chunks.push(part);
      else {
        copyBytes(bytes, at, part);
        at += part.length;
      }
    }
  }
  return chunks.length === 1 ? bytes : chunks;
}

/** The items are views of the list. */
export function splitPayloads(list: PayloadList): Packed[] {
  const chunks = Array.isArray(list) ? list : [list];
  const { buffer, byteOffset, length } = chunks[0];
  const view = new DataView(buffer, byteOffset, length);
  const items: Packed[] = [];
  let chunksUsed = 1;
  for (let at = 0; at < length; ) {
    const type = view.getUint8(at);
    if (type === NUMBER) {
      items.push(view.getFloat64(at + 1, true));
      at += 9;
      continue;
    }
    const count = view.getUint32(at + 1, true);
    const parts: Uint8Array[] = [];
    at += 5;
    while (parts.length < count) {
      const size = view.getUint32(at, true);
      const isLarge = size === LARGE_BYTES;
      at += isLarge ? 4 : 4 + size;
      if (at > length || (isLarge && chunksUsed === chunks.length)) {
        throw new ShoalError('BAD_FRAME', 'a list of payloads is cut short');
      }
      parts.push(isLarge ? chunks[chunksUsed++] : new Uint8Array(buffer, byteOffset + at - size, size));
    }
    items.push({ type, parts });
  }
  return items;
}

function inlineBytes({ parts }: Payload): number {
  let size = 5;
  for (const { length } of parts) size += length < LARGE_BYTES ? 4 + length : 4;
  return size;
}
