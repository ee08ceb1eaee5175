import { messageOf, ShoalError } from '@shoal/base';
import { encode } from '@shoal/codec';

/** Encodes a user's value for the control plane. `what` names it in the error. */
export function encodeValue(value: unknown, what: string): Uint8Array {
  try {
    return encode(value);
  } catch (cause) {
    throw new ShoalError('NOT_ENCODABLE', `${what}: ${messageOf(cause)}`, { cause });
  }
}
