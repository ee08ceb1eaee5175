import { invalid, tryCall } from '@shoal/base';
import type { FileSplit } from './file-split.ts';
import { faultAt, notText } from './text-blocks.ts';

const BYTE_ORDER_MARKS = { 'utf-8': 'efbbbf', 'utf-16le': 'fffe', 'utf-16be': 'feff' };

export function encodingName(label = 'utf-8'): string {
  const name = tryCall(() => new TextDecoder(label).encoding);
  if (!name) throw invalid('encoding', "a label such as 'utf-8', 'utf-16le' or 'windows-1252'", label);
  return name;
}

/** Refuses a file whose first bytes contradict its encoding, since most decoders accept any bytes. */
export async function checkEncoding(file: FileSplit, head: Buffer): Promise<void> {
  const start = head.toString('hex', 0, 3);
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => start.startsWith(mark))?.[0];
  if (marked && marked !== file.encoding) {
    const cause = `not ${file.encoding} text, by its byte-order mark. Give splitFile { encoding: '${marked}' }`;
    throw await faultAt(file, 0, cause);
  }
  const text = new TextDecoder(file.encoding).decode(head);
  // Bytes that are paired wrongly give UTF-16 without a single ASCII character, not even their line breaks.
  const mispaired = file.encoding.startsWith('utf-16') && !marked && head.includes('\n') && !/[\n -~]/.test(text);
  // Wider encodings and many binary files decode without an error, but text does not start with NUL characters.
  if (mispaired || text.slice(0, 16).includes('\0')) throw await notText(file, 0);
}
