/** Why the codec refused. Its README describes each. */
export type CodecErrorCode =
  | 'UNSUPPORTED'
  | 'CYCLE'
  | 'TOO_DEEP'
  | 'TOO_LARGE'
  | 'TRUNCATED'
  | 'MALFORMED'
  | 'UNKNOWN_CLASS'
  | 'CLASS_FAILED'
  | 'BAD_ARGUMENT';

/** A value that cannot be encoded, or bytes that cannot be decoded. Match on `code`. */
export class CodecError extends Error {
  override readonly name = 'CodecError';
  readonly code: CodecErrorCode;
  /** When encoding: where the offending value sits, such as `rows[3].owner`. Empty for the value itself. */
  readonly path: string | undefined;
  /** From `StreamDecoder.push`: the values that the chunk completed before the fault. */
  declare decoded?: unknown[];

  constructor(code: CodecErrorCode, reason: string, options?: ErrorOptions & { path?: string }) {
    super(options?.path ? `${abbreviate(options.path)}: ${reason}` : reason, options);
    this.code = code;
    this.path = options?.path;
  }
}

function abbreviate(path: string): string {
  return path.length > 200 ? `${path.slice(0, 100)}…${path.slice(-100)}` : path;
}

export function malformed(reason: string, options?: ErrorOptions): CodecError {
  return new CodecError('MALFORMED', `malformed input: ${reason}`, options);
}

export function truncated(): CodecError {
  return new CodecError('TRUNCATED', 'the input ends in the middle of a value');
}

export function neverUsed(position: number): CodecError {
  return malformed(`byte ${position} is 0xc1, which MessagePack never uses`);
}
