import { messageOf, ShoalError } from '@shoal/base';
import { jobCodec } from '@shoal/wire';

/** Encodes a user's value for the control plane, with the job's classes. `what` names it in the error. */
export function encodeValue(value: unknown, what: string): Uint8Array {
  try {
    return jobCodec.encode(value);
  } catch (cause) {
    throw new ShoalError('NOT_ENCODABLE', `${what}: ${messageOf(cause)}`, { cause });
  }
}

export function decodeValue(bytes: Uint8Array, what: string): unknown {
  try {
    return jobCodec.decode(bytes);
  } catch (cause) {
    throw new ShoalError('BAD_FRAME', `cannot decode ${what}: ${messageOf(cause)}`, { cause });
  }
}
