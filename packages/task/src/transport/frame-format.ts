/**
 * On a socket, a frame is a MessagePack array of eleven items, each in a fixed width so that it is read without parsing:
 * [kind, epoch, operator, from, round, root, tag, total, whole, carrier, body]. One WebSocket message holds any number of frames.
 */
import { ShoalError } from '@shoal/base';
import type { Frame, FrameHead } from './frame.ts';

export const HEAD_BYTES = 50;

/** `body` is the bytes themselves. */
export const INLINE = 0;
/** The bytes are the whole of the next WebSocket message, and `body` is their length. */
export const FOLLOWS = 1;

const ARRAY_OF_11 = 0x9b;
const BIN32 = 0xc6;
const FLOAT64 = 0xcb;
const UINT16 = 0xcd;
const UINT32 = 0xce;

export function writeHead(view: DataView, at: number, head: FrameHead, carrier: number, length: number): void {
  view.setUint8(at, ARRAY_OF_11);
  view.setUint8(at + 1, head.kind);
  view.setUint8(at + 2, UINT32);
  view.setUint32(at + 3, head.epoch);
  view.setUint8(at + 7, UINT16);
  view.setUint16(at + 8, head.operator);
  view.setUint8(at + 10, UINT32);
  view.setUint32(at + 11, head.from);
  view.setUint8(at + 15, UINT32);
  view.setUint32(at + 16, head.round);
  view.setUint8(at + 20, UINT16);
  view.setUint16(at + 21, head.root);
  view.setUint8(at + 23, UINT16);
  view.setUint16(at + 24, head.tag);
  view.setUint8(at + 26, FLOAT64);
  view.setFloat64(at + 27, head.total);
  view.setUint8(at + 35, FLOAT64);
  view.setFloat64(at + 36, head.whole);
  view.setUint8(at + 44, carrier);
  view.setUint8(at + 45, carrier === INLINE ? BIN32 : UINT32);
  view.setUint32(at + 46, length);
}

/** Fills the head and the length of `frame` from `at`, and returns its carrier. Inline bytes are checked to be there. */
export function readHead(view: DataView, at: number, frame: Frame): number {
  if (view.byteLength - at < HEAD_BYTES || view.getUint8(at) !== ARRAY_OF_11) throw badFrame('it has no head');
  frame.kind = view.getUint8(at + 1);
  frame.epoch = view.getUint32(at + 3);
  frame.operator = view.getUint16(at + 8);
  frame.from = view.getUint32(at + 11);
  frame.round = view.getUint32(at + 16);
  frame.root = view.getUint16(at + 21);
  frame.tag = view.getUint16(at + 24);
  frame.total = view.getFloat64(at + 27);
  frame.whole = view.getFloat64(at + 36);
  frame.length = view.getUint32(at + 46);
  const carrier = view.getUint8(at + 44);
  if (!Number.isSafeInteger(frame.total) || frame.total < 0) throw badFrame('its total is not a size');
  if (carrier > FOLLOWS) throw badFrame(`its carrier is ${carrier}`);
  if (carrier === INLINE && frame.length > view.byteLength - at - HEAD_BYTES) throw badFrame('it is cut short');
  return carrier;
}

export function badFrame(problem: string): ShoalError {
  return new ShoalError('BAD_FRAME', `received a bad frame: ${problem}`);
}
