/** Makes a command fail if it could not write to stdout or stderr. */
import { writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ShoalError } from '@shoal/base';
import { EXIT } from './exit-codes.ts';
import { formatError } from './presentation.ts';

/** With their own `write`, which a reporter later replaces. */
const STREAMS = (['stdout', 'stderr'] as const).map((name) => ({
  name,
  stream: process[name],
  write: process[name].write.bind(process[name]),
}));
/** A socket whose reader left data unread is reset. */
const READER_GONE = ['EPIPE', 'ECONNRESET'];

const failed = new Set<string>();
const readerLeft = new AbortController();
let report = (error: ShoalError): unknown => process.stderr.write(`${formatError(error)}\n`);

/** A `server` outlives the reader of its log. Any other command stops when its reader does, as on SIGPIPE. */
export function watchStandardStreams(server: boolean): void {
  for (const { name, stream } of STREAMS) {
    if (!(stream instanceof Socket)) writeWhole(stream);
    stream.on('error', (cause: NodeJS.ErrnoException) => {
      if (READER_GONE.includes(cause.code ?? '')) {
        if (!server) readerLeft.abort();
      } else if (!failed.has(name)) {
        failed.add(name);
        report(new ShoalError('WRITE_FAILED', `cannot write to ${name}: ${cause.message}`));
      }
    });
  }
  process.on('exit', (code) => {
    if (code !== EXIT.success) return;
    if (failed.size > 0) process.exitCode = EXIT.failure;
    else if (readerLeft.signal.aborted) process.exitCode = EXIT.brokenPipe;
  });
}

/** `listener` is also called if the pipe is broken already. */
export function onBrokenPipe(listener: () => void): void {
  if (readerLeft.signal.aborted) queueMicrotask(listener);
  else readerLeft.signal.addEventListener('abort', listener);
}

/** For a command whose errors have a format of their own. */
export function reportFailedWrites(listener: (error: ShoalError) => void): void {
  report = listener;
}

/** Resolves once all output has been taken or has failed. A pipe takes it asynchronously, and an exit would cut it off. */
export async function drainStandardStreams(): Promise<void> {
  for (const { stream, write } of STREAMS) {
    if (stream.writableLength > 0) await new Promise((done) => write('', done));
    // Errors are emitted later than they happen, and one of stdout adds a line to stderr.
    await nextTurn();
  }
}

/** Node's stream for a file ignores a short write, such as a full disk causes. */
function writeWhole(stream: NodeJS.WriteStream & { fd: number }): void {
  stream._write = (chunk: Buffer, _encoding, done): void => {
    try {
      writeFileSync(stream.fd, chunk);
    } catch (error) {
      done(error as Error);
      return;
    }
    done();
  };
}
