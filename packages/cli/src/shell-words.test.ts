import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toWords } from './shell-words.ts';

test('quotes and backslashes work as in a shell, and nothing is expanded', () => {
  expect(toWords(String.raw` ssh -o "A=b 'c' \"d\" \e" -o X='$HOME *' a\ b ''`)).toEqual([
    ...['ssh', '-o', String.raw`A=b 'c' "d" \e`],
    ...['-o', 'X=$HOME *', 'a b', ''],
  ]);
});

test('any words survive quoting', () => {
  const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const property = fc.property(fc.array(fc.string(), { minLength: 1 }), (words) => {
    expect(toWords(words.map(quote).join(' '))).toEqual(words);
  });
  fc.assert(property, { seed: 1 });
});

test.each(['ssh "a', "ssh 'a", 'ssh \\', ' '])('%j is refused', (command) => {
  expect(() => toWords(command)).toThrow(/open|Expected a command/);
});
