import { type ErrorCode, ShoalError } from '@shoal/base';
import { byteChunks } from './byte-chunks.ts';
import type { FileSplit } from './file-split.ts';

export const MAX_RECORD_LENGTH = 2 ** 27;

class LongLine extends Error {
  override readonly message = `a line may have at most ${MAX_RECORD_LENGTH} characters`;
}

/** Whole lines, each ended by `\n`. */
export interface TextBlock {
  readonly text: string;
  /** How many lines of the split come before it. */
  readonly line: number;
  /** The same, with its own lines. */
  readonly endLine: number;
}

/** The text of a split, with every kind of line break turned into `\n`. */
export async function* textBlocks(split: FileSplit): AsyncGenerator<TextBlock> {
  let line = 0;
  try {
    for await (const block of wholeLines(decode(split, true))) {
      const unified = unifyBreaks(block);
      const text = unified.endsWith('\n') ? unified : `${unified}\n`;
      const endLine = line + countBreaks(text);
      yield { text, line, endLine };
      line = endLine;
    }
  } catch (error) {
    if (error instanceof LongLine) throw await faultAt(split, line, error.message, 'LIMIT_EXCEEDED');
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw await notText(split, await findUndecodable(split, line));
  }
}

/** Whole lines as they are stored, one character for each byte, so that an index is also an offset. */
export async function* rawBlocks(split: FileSplit): AsyncGenerator<string> {
  async function* characters(): AsyncGenerator<string> {
    for await (const chunk of byteChunks(split)) yield chunk.toString('latin1');
  }
  let start = split.start;
  try {
    for await (const block of wholeLines(characters())) {
      yield block;
      start += block.length;
    }
  } catch (error) {
    throw error instanceof LongLine ? await faultAt({ ...split, start }, 0, error.message, 'LIMIT_EXCEEDED') : error;
  }
}

/** The error for a line, counted from 0 in its split. Lines before the split are counted only now, on failure. */
export async function faultAt(
  split: FileSplit,
  line: number,
  cause: string,
  code: ErrorCode = 'BAD_DATA',
): Promise<ShoalError> {
  let number = line + 1;
  if (split.start > 0) {
    for await (const block of rawBlocks({ ...split, start: 0, end: split.start })) {
      number += countBreaks(unifyBreaks(block));
    }
  }
  return new ShoalError(code, `${split.path}, line ${number}: ${cause}`);
}

export function notText(split: FileSplit, line: number): Promise<ShoalError> {
  return faultAt(
    split,
    line,
    `not ${split.encoding} text. Save the file as UTF-8, or give splitFile its encoding, ` +
      "such as { encoding: 'windows-1252' }, { encoding: 'utf-16le' } or { encoding: 'utf-16be' }",
  );
}

export function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The index at which `text` has had `count` lines, or its length if it has fewer. */
export function afterLines(text: string, count: number): number {
  let at = 0;
  for (let line = 0; line < count && at < text.length; line++) at = text.indexOf('\n', at) + 1;
  return at;
}

function unifyBreaks(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

async function* decode(split: FileSplit, fatal: boolean): AsyncGenerator<string> {
  const decoder = new TextDecoder(split.encoding, { fatal, ignoreBOM: split.start > 0 });
  for await (const chunk of byteChunks(split)) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

async function* wholeLines(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = '';
  for await (const piece of pieces) {
    // A final \r may be the first half of \r\n.
    const lastReturn = piece.includes('\r') ? piece.lastIndexOf('\r', piece.length - 2) : -1;
    const end = Math.max(piece.lastIndexOf('\n'), piece.length > 1 ? lastReturn : -1) + 1;
    if (end > 0) {
      yield rest + piece.slice(0, end);
      rest = '';
    }
    rest += piece.slice(end);
    if (rest.length > MAX_RECORD_LENGTH) throw new LongLine();
  }
  if (rest !== '') yield rest;
}

/** A strict decoder does not say where it stopped, so this looks for the U+FFFD that a lenient one leaves. */
async function findUndecodable(split: FileSplit, firstSuspect: number): Promise<number> {
  let line = 0;
  for await (const block of wholeLines(decode(split, false))) {
    const text = unifyBreaks(block);
    const mark = line >= firstSuspect ? text.indexOf('\uFFFD') : -1;
    if (mark >= 0) return line + countBreaks(text.slice(0, mark));
    line += countBreaks(text);
  }
  return firstSuspect;
}
