// Classes that only class-definitions.ts registers, which no module with tasks imports.
export class Money {
  readonly #cents: bigint;

  constructor(cents: bigint | number) {
    this.#cents = BigInt(cents);
  }

  plus(other: Money): Money {
    return new Money(this.#cents + other.#cents);
  }

  toJSON(): string {
    return `$${this.#cents}`;
  }
}

export class Overdrawn extends Error {
  readonly #by: Money;

  constructor(by: Money) {
    super('overdrawn');
    this.#by = by;
  }

  get by(): Money {
    return this.#by;
  }
}

export class Undecodable {}
export class Unregistered {}
