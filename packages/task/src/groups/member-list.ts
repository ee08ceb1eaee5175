/** Every member gets the whole list, so what the driver sends grows with the square of a group's size. */
import { decode, encode } from '@shoal/codec';
import type { Epoch, PackedMembers } from './messages.ts';

/** A shorter list is not worth loading zlib for. */
const DEFLATED_FROM_MEMBERS = 64;

export function packMembers(members: Epoch['members']): PackedMembers {
  const bytes = encode(members);
  const isDeflated = members.length >= DEFLATED_FROM_MEMBERS;
  return { bytes: isDeflated ? process.getBuiltinModule('node:zlib').deflateRawSync(bytes) : bytes, isDeflated };
}

export function unpackMembers({ bytes, isDeflated }: PackedMembers): Epoch['members'] {
  return decode(isDeflated ? process.getBuiltinModule('node:zlib').inflateRawSync(bytes) : bytes) as Epoch['members'];
}
