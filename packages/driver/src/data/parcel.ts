/**
 * A list of packed values as one run of bytes, which relays pass on unread. Each item starts with a tag. A number
 * follows as a float64. A payload follows as a count of parts, each with its length, all as uint32.
 */
import { copyBytes } from '@shoal/task';
import { ShoalError } from '@shoal/wire';
import { bytesIn, detach, type Packed } from './packing.ts';

/** Any other tag is a payload's type. */
const NUMBER = 0xff;

export function joinParcel(items: readonly Packed[]): Uint8Array {
  let size = 0;
  for (const item of items) size += 1 + bytesIn(item) + (typeof item === 'number' ? 0 : 4 + 4 * item.parts.length);
  const bytes = Buffer.allocUnsafe(size);
  const view = new DataView(bytes.buffer, bytes.byteOffset, size);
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
      view.setUint32(at, part.length, true);
      copyBytes(bytes, at + 4, part);
      at += 4 + part.length;
    }
  }
  return bytes;
}

/** `bytes` must stay as they are until the items are unpacked. */
export function splitParcel(bytes: Uint8Array): Packed[] {
  const { buffer, byteOffset, length } = bytes;
  const view = new DataView(buffer, byteOffset, length);
  const items: Packed[] = [];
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
      at += 4 + size;
      if (at > length) throw new ShoalError('BAD_FRAME', 'a parcel is cut short');
      parts.push(new Uint8Array(buffer, byteOffset + at - size, size));
    }
    items.push(detach({ type, parts }));
  }
  return items;
}
