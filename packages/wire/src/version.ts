import { ShoalError } from '@shoal/base';

/** Raise it in each release that changes a message on any link. The handshake itself must stay as it is. */
export const PROTOCOL = 2;
export const PROTOCOL_HEADER = 'shoal-protocol';

/** Protocol 1 had no header. */
export function protocolOf(header: string | string[] | undefined): number {
  return Number(header ?? 1);
}

/** Worded for the dialler, which is the side that shows it. */
export function versionMismatch(listener: string, listenerProtocol: number, diallerProtocol: number): ShoalError {
  const age = listenerProtocol > diallerProtocol ? 'a newer' : 'an older';
  return new ShoalError(
    'VERSION_MISMATCH',
    `${listener} runs ${age} version of Shoal: it speaks protocol ${listenerProtocol}, and this process speaks protocol ${diallerProtocol}. Install the same version on both`,
  );
}
