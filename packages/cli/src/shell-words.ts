import { InvalidArgumentError } from 'commander';

const PART = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/gs;
const WORD = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+/gs;

/** Splits a command as a shell does, by its quotes and backslashes. Nothing is expanded. */
export function toWords(command: string): string[] {
  if (command.replace(WORD, '').trim() !== '') throw new InvalidArgumentError('A quote or a backslash is left open.');
  const words = command.match(WORD);
  if (!words) throw new InvalidArgumentError('Expected a command.');
  return words.map((word) =>
    word.replace(PART, (_, single, double, escaped, plain) => {
      return single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain;
    }),
  );
}
