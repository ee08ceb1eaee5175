/** Stands in for a value that is too large to go whole: it gives the type and the lengths of what will follow. */
import { decode, encode } from '@shoal/codec';
import { CUSTOM, type Payload } from '../values/payload.ts';
import { addPart, type Destination, emptyPayload } from './transfer.ts';

const ANNOUNCEMENT = CUSTOM + 1;

export function announce({ type, parts }: Payload): Payload {
  return { type: ANNOUNCEMENT, parts: [encode([type, ...parts.map(({ length }) => length)])] };
}

export function isAnnouncement({ type }: Payload): boolean {
  return type === ANNOUNCEMENT;
}

/** A payload with room for the announced value. */
export function makeRoomFor({ parts }: Payload, into?: Destination): Payload {
  const [type, ...lengths] = decode(parts[0]) as number[];
  const payload = emptyPayload();
  for (const length of lengths) addPart(payload, type, length, into);
  return payload;
}
