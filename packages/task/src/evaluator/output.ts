import { writeSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';

/** The launcher reads one JSON array per line here: the task's id, then a line that it printed. */
export const OUTPUT_FD = 4;
/** Longer lines are passed on in pieces. */
const MAX_LINE_LENGTH = 64 * 1024;

/**
 * Labels what JavaScript writes to stdout and stderr. The writes block, so nothing is lost at an exit or held back
 * by a busy loop. Returns a function that changes the label.
 */
export function labelOutput(initial: string): (label: string) => void {
  let label = initial;
  const emit = (line: string): void => {
    const bytes = Buffer.from(`${JSON.stringify([label, line])}\n`);
    try {
      for (let written = 0; written < bytes.length; ) written += writeSync(OUTPUT_FD, bytes, written);
    } catch {
      // The launcher is gone, and this process is about to follow.
    }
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

/** Sends what is written to `stream` to `emit`, line by line. Returns a function that emits an unfinished line. */
export function divertLines(stream: NodeJS.WriteStream, emit: (line: string) => void): () => void {
  const decoder = new StringDecoder();
  let unfinished = '';
  const flush = (): void => {
    if (unfinished) emit(unfinished);
    unfinished = '';
  };
  stream.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const lines = (unfinished + (typeof chunk === 'string' ? chunk : decoder.write(chunk))).split('\n');
    unfinished = lines.pop() as string;
    for (const line of lines) emit(line);
    if (unfinished.length > MAX_LINE_LENGTH) flush();
    const callback = rest.at(-1);
    if (typeof callback === 'function') process.nextTick(callback);
    return true;
  };
  return flush;
}
