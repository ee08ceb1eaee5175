import { writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { threadId } from 'node:worker_threads';
import { jsonLine } from '@shoal/base';

/** The agent reads one `OutputPiece` per line here, as JSON. */
export const OUTPUT_FD = 4;
/** A line that has not ended by this length is passed on as it is. */
const MAX_LINE_LENGTH = 64 * 1024;
/** The threads of a process share the socket, and only a short write is never mixed with another. */
const PIECE_LENGTH = 1024;

export type OutputPiece = [label: string, text: string, thread: number, endsLine: boolean];

/**
 * Labels what JavaScript writes to stdout and stderr. The writes block, so nothing is lost at an exit or held back
 * by a busy loop. Returns a function that changes the label.
 */
export function labelOutput(initial: string): (label: string) => void {
  let label = initial;
  const emit = (line: string): void => {
    let start = 0;
    do {
      const end = start + PIECE_LENGTH;
      writePiece([label, line.slice(start, end), threadId, end >= line.length]);
      start = end;
    } while (start < line.length);
  };
  const flushes = [process.stdout, process.stderr].map((stream) => divertLines(stream, emit));
  const flush = (): void => {
    for (const flushStream of flushes) flushStream();
  };
  process.on('exit', flush);
  return (next) => {
    flush();
    label = next;
  };
}

function writePiece(piece: OutputPiece): void {
  const bytes = Buffer.from(jsonLine(piece));
  try {
    for (let written = 0; written < bytes.length; ) written += writeSync(OUTPUT_FD, bytes, written);
  } catch {
    // The agent is gone, and this process is about to follow.
  }
}

/** Sends what is written to `stream` to `emit`, line by line. Returns a function that emits an unfinished line. */
export function divertLines(stream: NodeJS.WriteStream, emit: (line: string) => void): () => void {
  const decoder = new StringDecoder();
  let unfinished = '';
  const flush = (): void => {
    if (unfinished) emit(unfinished);
    unfinished = '';
  };
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const encoding = typeof rest[0] === 'string' ? (rest[0] as BufferEncoding) : undefined;
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk;
    const lines = (unfinished + decoder.write(bytes)).split('\n');
    unfinished = lines.pop() as string;
    for (const line of lines) emit(line);
    if (unfinished.length > MAX_LINE_LENGTH) flush();
    const callback = rest.at(-1);
    if (typeof callback === 'function') process.nextTick(callback);
    return true;
  };
  return flush;
}
