import { CodecError } from '../codec-error.ts';
import { type Bytes, toBytes } from '../values/binary.ts';

/** Turns a byte stream, cut anywhere, back into values. Subclasses know the form. */
export abstract class StreamDecoder<T = unknown> {
  private failure: CodecError | undefined;

  /** Adds to `values` those that the chunk completes, and keeps no view of it. */
  protected abstract consume(chunk: Uint8Array, values: T[]): void;
  /** What the stream is in the middle of, if anything. */
  protected abstract unfinished(): string | undefined;

  /** Returns the values that this chunk completes. The caller may reuse the chunk at once. */
  push(chunk: Bytes): T[] {
    const bytes = toBytes(chunk);
    this.refuseAfterFailure();
    const values: T[] = [];
    try {
      this.consume(bytes, values);
    } catch (error) {
      if (error instanceof CodecError) this.failure = Object.assign(error, { decoded: values });
      throw error;
    }
    return values;
  }

  /** Call when the stream closes. Throws if it closed inside a value. */
  end(): void {
    this.refuseAfterFailure();
    const unfinished = this.unfinished();
    if (unfinished) throw new CodecError('TRUNCATED', `the stream ends in the middle of ${unfinished}`);
  }

  /** After a fault nothing says where the next value starts. */
  private refuseAfterFailure(): void {
    if (this.failure) throw new CodecError(this.failure.code, this.failure.message, { cause: this.failure });
  }
}
