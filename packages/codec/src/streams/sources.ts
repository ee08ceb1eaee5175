import { CodecError } from '../codec-error.ts';
import { type Bytes, isBufferOrView } from '../values/binary.ts';
import type { StreamDecoder } from './stream-decoder.ts';

/** As much of a web `ReadableStream` as is used. Not every browser makes one iterable. */
interface WebStream {
  getReader(): {
    read(): Promise<{ done: boolean; value?: Bytes }>;
    cancel(): Promise<void>;
    releaseLock(): void;
  };
}

/** Chunks of bytes, such as a Node stream, the body of a response, or an array. Or all the bytes at once. */
export type ByteSource = AsyncIterable<Bytes> | Iterable<Bytes> | WebStream | Bytes;

async function* chunksOfWebStream(stream: WebStream): AsyncGenerator<Bytes> {
  const reader = stream.getReader();
  try {
    for (let step = await reader.read(); !step.done; step = await reader.read()) yield step.value as Bytes;
  } finally {
    // Cancelling does nothing to a stream that has closed, and repeats the error of one that has failed.
    await reader.cancel().finally(() => reader.releaseLock());
  }
}

function chunksOf(source: ByteSource): AsyncIterable<Bytes> | Iterable<Bytes> {
  if (isBufferOrView(source)) return [source];
  if (typeof source === 'object' && source !== null) {
    if (Symbol.asyncIterator in source || Symbol.iterator in source) return source;
    if ('getReader' in source) return chunksOfWebStream(source);
  }
  throw new CodecError('BAD_ARGUMENT', `expected an iterable of chunks or a ReadableStream, got ${typeof source}`);
}

/** Takes a chunk only when the values before it are used up. Leaving the loop, or a fault, closes the source. */
export async function* decodeSource<T>(source: ByteSource, decoder: StreamDecoder<T>): AsyncGenerator<T, void> {
  for await (const chunk of chunksOf(source)) {
    let values: T[];
    try {
      values = decoder.push(chunk);
    } catch (error) {
      if (error instanceof CodecError) for (const value of error.decoded?.splice(0) ?? []) yield value as T;
      throw error;
    }
    for (const value of values) yield value;
  }
  decoder.end();
}
