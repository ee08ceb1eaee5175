/** A queue whose `shift` takes constant time at any length. */
export class Fifo<T> {
  private items: (T | undefined)[] = [undefined, undefined, undefined, undefined];
  private start = 0;
  length = 0;

  get first(): T | undefined {
    return this.items[this.start];
  }

  push(item: T): void {
    if (this.length === this.items.length) {
      this.items = [...this, ...new Array<undefined>(this.length).fill(undefined)];
      this.start = 0;
    }
    this.items[(this.start + this.length++) & (this.items.length - 1)] = item;
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.items[this.start];
    this.items[this.start] = undefined;
    this.start = (this.start + 1) & (this.items.length - 1);
    this.length--;
    return item;
  }

  /** Empties the queue and returns what it held. */
  take(): T[] {
    const items = [...this];
    while (this.length > 0) this.shift();
    return items;
  }

  *[Symbol.iterator](): Iterator<T> {
    for (let index = 0; index < this.length; index++) {
      yield this.items[(this.start + index) & (this.items.length - 1)] as T;
    }
  }
}
