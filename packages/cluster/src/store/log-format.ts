/** The bytes of the state file, as docs/internals/state-on-disk.md describes them. */

import { crc32 } from 'node:zlib';
import { CHANGE_PREFIX_BYTES, type Change, changeBytes } from '@shoal/base/store';

const MAGIC = Buffer.from('SHOALSTO');
const FORMAT = 1;
const HEADER = { format: 8, committed: 12, checksum: 20 };
export const HEADER_BYTES = 24;

const RECORD = { checksum: 0, length: 4 };
export const RECORD_PREFIX_BYTES = 8;

const CHANGE = { keyLength: 0, valueLength: 4 };
const DELETED = 0xffff_ffff;

export function damaged(detail: string): Error {
  return new Error(`its file is damaged (${detail}). Restore it from a copy, or remove it to start with no state`);
}

/** `committed` is the length of the part of the file that is known to be durable. */
export function encodeHeader(committed: number): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  MAGIC.copy(header);
  header.writeUInt32LE(FORMAT, HEADER.format);
  header.writeBigUInt64LE(BigInt(committed), HEADER.committed);
  header.writeUInt32LE(crc32(header.subarray(0, HEADER.checksum)), HEADER.checksum);
  return header;
}

/** Returns the committed length. */
export function decodeHeader(header: Buffer): number {
  const isIntact =
    header.length === HEADER_BYTES &&
    MAGIC.equals(header.subarray(0, MAGIC.length)) &&
    header.readUInt32LE(HEADER.checksum) === crc32(header.subarray(0, HEADER.checksum));
  if (!isIntact) throw damaged('no valid header');
  const format = header.readUInt32LE(HEADER.format);
  if (format !== FORMAT) {
    throw new Error(`it is in format ${format}, and this version of Shoal reads format ${FORMAT}. Upgrade Shoal`);
  }
  return Number(header.readBigUInt64LE(HEADER.committed));
}

export function encodeRecord(changes: readonly Change[]): Buffer {
  const length = changes.reduce((sum, [key, value]) => sum + changeBytes(key, value), 0);
  const record = Buffer.allocUnsafe(RECORD_PREFIX_BYTES + length);
  let at = RECORD_PREFIX_BYTES;
  for (const [key, value] of changes) {
    const keyLength = record.write(key, at + CHANGE_PREFIX_BYTES);
    record.writeUInt32LE(keyLength, at + CHANGE.keyLength);
    record.writeUInt32LE(value?.length ?? DELETED, at + CHANGE.valueLength);
    at += CHANGE_PREFIX_BYTES + keyLength;
    if (value) record.set(value, at);
    at += value?.length ?? 0;
  }
  record.writeUInt32LE(length, RECORD.length);
  record.writeUInt32LE(crc32(record.subarray(RECORD.length)), RECORD.checksum);
  return record;
}

/** The size that a record's prefix claims for the whole record. */
export function recordBytes(prefix: Buffer): number {
  return RECORD_PREFIX_BYTES + prefix.readUInt32LE(RECORD.length);
}

/** Returns `undefined` if the checksum is wrong. Values are views of `record`. */
export function decodeRecord(record: Buffer): Change[] | undefined {
  if (record.readUInt32LE(RECORD.checksum) !== crc32(record.subarray(RECORD.length))) return undefined;
  const changes: Change[] = [];
  for (let at = RECORD_PREFIX_BYTES; at < record.length; ) {
    const keyStart = at + CHANGE_PREFIX_BYTES;
    const keyEnd = keyStart + record.readUInt32LE(at + CHANGE.keyLength);
    const valueLength = record.readUInt32LE(at + CHANGE.valueLength);
    const isDeletion = valueLength === DELETED;
    at = isDeletion ? keyEnd : keyEnd + valueLength;
    changes.push([record.toString('utf8', keyStart, keyEnd), isDeletion ? undefined : record.subarray(keyEnd, at)]);
  }
  return changes;
}
