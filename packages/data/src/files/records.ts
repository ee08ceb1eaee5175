/** The records of a split. Each iteration reads the file afresh, and leaving it early closes the file. */
export interface Records<T> extends AsyncIterable<T> {
  /** The same records in arrays, which saves an `await` for each. */
  batches(): AsyncIterable<T[]>;
}

export function recordsOf<T>(batches: () => AsyncGenerator<T[]>): Records<T> {
  return { batches, [Symbol.asyncIterator]: () => new RecordIterator(batches()) };
}

/** An async generator would spend several promises on each record. This spends one. */
class RecordIterator<T> implements AsyncIterator<T> {
  readonly #batches: AsyncGenerator<T[]>;
  #batch: T[] = [];
  #taken = 0;
  #done = false;
  #refill: Promise<void> | undefined;

  constructor(batches: AsyncGenerator<T[]>) {
    this.#batches = batches;
  }

  next(): Promise<IteratorResult<T>> {
    if (this.#done) return Promise.resolve({ done: true, value: undefined });
    if (this.#taken < this.#batch.length) return Promise.resolve({ done: false, value: this.#batch[this.#taken++] });
    // Calls that overlap share one refill, or the second batch would replace the first unread.
    this.#refill ??= this.#takeBatch();
    return this.#refill.then(() => this.next());
  }

  async return(): Promise<IteratorResult<T>> {
    this.#done = true;
    await this.#batches.return(undefined);
    return { done: true, value: undefined };
  }

  async #takeBatch(): Promise<void> {
    const { done, value } = await this.#batches.next();
    this.#done ||= done === true;
    this.#batch = done ? [] : value;
    this.#taken = 0;
    this.#refill = undefined;
  }
}
