import { defineClasses } from 'shoal';
import { Money, Overdrawn, Undecodable } from './money.ts';

defineClasses(import.meta.url, [
  {
    name: 'Money',
    class: Money,
    encode: (money: Money) => money.toJSON(),
    decode: (text: string) => new Money(BigInt(text.slice(1))),
  },
  { name: 'Overdrawn', class: Overdrawn, encode: ({ by }: Overdrawn) => by, decode: (by: Money) => new Overdrawn(by) },
]);

function refuse(): never {
  throw new Error('not today');
}

defineClasses(import.meta.url, [{ name: 'Undecodable', class: Undecodable, encode: () => 0, decode: refuse }]);
