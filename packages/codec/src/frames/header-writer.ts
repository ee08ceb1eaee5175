import { type Limits, overLimit } from '../limits.ts';
import { copyBytes } from '../values/binary.ts';
import { TAG_TYPE } from '../values/extension.ts';
import { Tag } from '../values/tagged.ts';
import { type Allocate, FRAME_VERSION } from './format.ts';
import type { Layout } from './layout.ts';
import { Output } from './output.ts';

const utf8 = new TextEncoder();
const ESCAPED_STRING = Uint8Array.of(0x92, 0xd4, TAG_TYPE, Tag.escapedString);

/** The 16-bit member of a MessagePack family or, if `size` needs it, the 32-bit one after it. */
function writeWideHead(output: Output, format: number, size: number): void {
  const wide = size >= 0x10000;
  const at = output.reserve(wide ? 5 : 3);
  output.view.setUint8(at, wide ? format + 1 : format);
  if (wide) output.view.setUint32(at + 1, size);
  else output.view.setUint16(at + 1, size);
}

/** For a string or a bin, whose families start with an 8-bit member. */
function writeSizedHead(output: Output, format: number, size: number): void {
  if (size >= 0x100) {
    writeWideHead(output, format + 1, size);
    return;
  }
  output.byte(format);
  output.byte(size);
}

function writeArrayHead(output: Output, length: number): void {
  if (length < 16) output.byte(0x90 + length);
  else writeWideHead(output, 0xdc, length);
}

/** UTF-8 has no spelling for a lone surrogate, but JSON does. */
function writeString(output: Output, string: string, limits: Limits): void {
  let text = string;
  if (!text.isWellFormed()) {
    output.append(ESCAPED_STRING);
    text = JSON.stringify(text);
  }
  // The size is known only afterwards, so the head is the one that the most it can be would need.
  const most = 3 * text.length;
  const head = output.position;
  writeSizedHead(output, 0xd9, most);
  const start = output.reserve(Math.max(0, Math.min(most, limits.maxBytes - output.position)));
  const { read, written } = utf8.encodeInto(text, output.memory.from(start));
  if (read < text.length) throw overLimit(limits, 'maxBytes');
  for (let at = start - 1, size = written; at > head; at--, size >>>= 8) output.view.setUint8(at, size);
  output.position = start + written;
}

function writeListing(output: Output, layout: Layout, limits: Limits): void {
  if (layout.listing !== undefined) {
    output.append(layout.listing);
    return;
  }
  const start = output.position;
  writeArrayHead(output, layout.keys.length);
  for (const key of layout.keys) writeString(output, key, limits);
  layout.listing = copyBytes(output.memory.bytes, start, output.position);
}

export function writeHeader(
  layouts: Layout[],
  texts: string[],
  tape: Output,
  limits: Limits,
  allocate: Allocate | undefined,
): Uint8Array {
  const front = Output.take(limits);
  writeArrayHead(front, 4);
  front.byte(FRAME_VERSION);
  writeArrayHead(front, layouts.length);
  for (const layout of layouts) writeListing(front, layout, limits);
  writeArrayHead(front, texts.length);
  for (const text of texts) writeString(front, text, limits);
  writeSizedHead(front, 0xc4, tape.position);
  const size = front.position + tape.position;
  if (size > limits.maxBytes) throw overLimit(limits, 'maxBytes');
  const header = allocate ? allocate(size) : new Uint8Array(size);
  header.set(front.written());
  header.set(tape.written(), front.position);
  front.release();
  return header;
}
