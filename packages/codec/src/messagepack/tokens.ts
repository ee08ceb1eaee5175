// MessagePack is a flat run of tokens: a head, and after the head of a string, bin or extension, its payload. The
// members of an array or map are the tokens that follow it. So a scan needs no stack.

/** For each format from 0xc0 to 0xdf. A number or a fixed extension counts as all head. */
const HEAD_SIZES = [1, 1, 1, 1, 2, 3, 5, 3, 4, 6, 5, 9, 2, 3, 5, 9, 2, 3, 5, 9, 3, 4, 6, 10, 18, 2, 3, 5, 3, 5, 3, 5];

export function headSize(format: number): number {
  return format >> 5 === 6 ? HEAD_SIZES[format - 0xc0] : 1;
}

export function isString(format: number): boolean {
  return format >> 5 === 5 || (format >= 0xd9 && format <= 0xdb);
}

/** A big-endian integer of 2^scale bytes. */
export function unsignedAt(view: DataView, at: number, scale: number): number {
  if (scale === 0) return view.getUint8(at);
  return scale === 1 ? view.getUint16(at) : view.getUint32(at);
}

/** The whole head must be in `view`, here and below. */
export function payloadSize(view: DataView, at: number, format: number): number {
  if (format >> 5 === 5) return format - 0xa0;
  if (format >= 0xd9 && format <= 0xdb) return unsignedAt(view, at + 1, format - 0xd9);
  return format >= 0xc4 && format <= 0xc9 ? unsignedAt(view, at + 1, (format - 0xc4) % 3) : 0;
}

export function isArray(format: number): boolean {
  return format >> 4 === 9 || format >> 1 === 0xdc >> 1;
}

export function isMap(format: number): boolean {
  return format >> 4 === 8 || format >> 1 === 0xde >> 1;
}

/** The elements of an array, or the entries of a map. */
export function memberCount(view: DataView, at: number, format: number): number {
  return format < 0xa0 ? format & 15 : unsignedAt(view, at + 1, 1 + (format & 1));
}
