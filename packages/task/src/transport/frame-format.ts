/**
 * On a socket, a frame is a MessagePack array of nine items, each in a fixed width so that it is read without parsing:
 * [kind, epoch, operator, from, round, tag, total, carrier, body]. One WebSocket message holds any number of frames.
 */
import { ShoalError } from '@shoal/base';
import type { FrameHead } from './pipe.ts';

export const HEAD_BYTES = 38;

/** `body` is the bytes themselves. With any other carrier it is their length. */
export const INLINE = 0;
/** The bytes are the whole of the next WebSocket message. */
export const FOLLOWS = 1;
/** The bytes are in the staging file, in slot `carrier - STAGED`. */
export const STAGED = 2;

const ARRAY_OF_9 = 0x99;
const BIN32 = 0xc6;
const FLOAT64 = 0xcb;
const UINT16 = 0xcd;
const UINT32 = 0xce;

export function writeHead(view: DataView, at: number, head: FrameHead, carrier: number, length: number): void {
  view.setUint8(at, ARRAY_OF_9);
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
  view.setUint16(at + 21, head.tag);
  view.setUint8(at + 23, FLOAT64);
  view.setFloat64(at + 24, head.total);
  view.setUint8(at + 32, carrier);
  view.setUint8(at + 33, carrier === INLINE ? BIN32 : UINT32);
  view.setUint32(at + 34, length);
}

export interface Body {
  carrier: number;
  length: number;
}

/** Fills `head` and `body` from the frame at `at`, whose inline bytes are checked to be there. */
export function readHead(view: DataView, at: number, head: FrameHead, body: Body): void {
  if (view.byteLength - at < HEAD_BYTES || view.getUint8(at) !== ARRAY_OF_9) throw badFrame('it has no head');
  head.kind = view.getUint8(at + 1);
  head.epoch = view.getUint32(at + 3);
  head.operator = view.getUint16(at + 8);
  head.from = view.getUint32(at + 11);
  head.round = view.getUint32(at + 16);
  head.tag = view.getUint16(at + 21);
  head.total = view.getFloat64(at + 24);
  body.carrier = view.getUint8(at + 32);
  body.length = view.getUint32(at + 34);
  if (!Number.isSafeInteger(head.total) || head.total < 0) throw badFrame('its total is not a size');
  if (body.carrier === INLINE && body.length > view.byteLength - at - HEAD_BYTES) throw badFrame('it is cut short');
}

export function badFrame(problem: string): ShoalError {
  return new ShoalError('BAD_FRAME', `received a bad frame: ${problem}`);
}
