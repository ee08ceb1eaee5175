import { CodecError, type CodecOptions, createCodec, frameToChunks } from '../index.ts';

export interface Form {
  name: string;
  /** Encodes with the options, and returns a function that decodes with other options. */
  send(value: unknown, options?: CodecOptions): (options?: CodecOptions) => unknown;
}

/** The four ways a value can travel, which must all treat it alike. */
export const FORMS: Form[] = [
  {
    name: 'message',
    send(value, sender) {
      const bytes = createCodec(sender).encode(value);
      return (receiver) => createCodec(receiver).decode(bytes);
    },
  },
  {
    name: 'stream of messages',
    send(value, sender) {
      const bytes = createCodec(sender).encode(value);
      return (receiver) => createCodec(receiver).createMessageDecoder().push(bytes)[0];
    },
  },
  {
    name: 'frame',
    send(value, sender) {
      const frame = createCodec(sender).encodeFrame(value);
      return (receiver) => createCodec(receiver).decodeFrame(frame);
    },
  },
  {
    name: 'stream',
    send(value, sender) {
      const bytes = Buffer.concat(frameToChunks(createCodec(sender).encodeFrame(value)));
      return (receiver) => createCodec(receiver).createStreamDecoder().push(bytes)[0];
    },
  },
];

export function failureOf(action: () => unknown): CodecError {
  try {
    action();
  } catch (error) {
    if (error instanceof CodecError) return error;
    throw error;
  }
  throw new Error('expected a CodecError, but nothing was thrown');
}
