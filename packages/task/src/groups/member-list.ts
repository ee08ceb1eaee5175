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

/** Members that are handed the same object, as thousands are in the simulator, share one list. */
const unpacked = new WeakMap<PackedMembers, Epoch['members']>();

export function unpackMembers(packed: PackedMembers): Epoch['members'] {
  const { bytes, isDeflated } = packed;
  const members =
    unpacked.get(packed) ??
    (decode(isDeflated ? process.getBuiltinModule('node:zlib').inflateRawSync(bytes) : bytes) as Epoch['members']);
  unpacked.set(packed, members);
  return members;
}
