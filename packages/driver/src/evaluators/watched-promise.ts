/** A promise that knows whether anyone waits for it, so that a failure which nobody would see can go elsewhere. */
export class WatchedPromise<T> extends Promise<T> {
  awaited = false;

  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  /** Settles as `work` does. If that rejects before anyone waits, `onIgnored` has the error. */
  static of<T>(work: Promise<T>, onIgnored: (error: unknown) => void): Promise<T> {
    const watched = new WatchedPromise<T>((resolve) => resolve(work));
    watched.catch((error) => watched.awaited || onIgnored(error));
    watched.awaited = false;
    return watched;
  }

  // biome-ignore lint/suspicious/noThenProperty: `await`, `catch` and `Promise.all` all come through here.
  override then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.awaited = true;
    return super.then(onValue, onError);
  }
}
