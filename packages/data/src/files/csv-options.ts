import { checkInteger, invalid } from '@shoal/base';

export interface CsvOptions {
  /** Default: whichever of comma, semicolon, tab and bar fits the top of the file. */
  readonly delimiter?: string;
  /** The column names of a file that has no header, or `true` to accept a header that looks like something else. */
  readonly header?: true | readonly string[];
  /** Lines to pass over at the top of each file, such as a title. Default: 0. */
  readonly skipLines?: number;
  /** What encloses a field, or `false` if nothing does. Default: `'"'`, unless that joins lines which look like rows. */
  readonly quote?: '"' | "'" | false;
  /** Escapes a quote or itself inside a quoted field, as Spark's backslash does. Default: none. */
  readonly escape?: string;
  /** What a line to leave out starts with, such as `'#'`. Default: none. */
  readonly comment?: string;
  /** Whether spaces after a delimiter are dropped. Default: if the header has any. */
  readonly skipSpaces?: boolean;
}

export const CSV_OPTIONS = ['delimiter', 'header', 'skipLines', 'quote', 'escape', 'comment', 'skipSpaces'] as const;

export function firstCsvOption(options: CsvOptions): string | undefined {
  return CSV_OPTIONS.find((name) => options[name] !== undefined);
}

export function checkCsvOptions(options: CsvOptions): void {
  const { delimiter, header = true, skipLines = 0, quote = '"', escape: escapeChar, comment, skipSpaces } = options;
  if (quote !== '"' && quote !== "'" && quote !== false) throw invalid('quote', `'"', "'" or false`, quote);
  if (delimiter !== undefined && (!matches(delimiter, /^[^"\r\n\x80-\uFFFF] ?$/) || delimiter[0] === quote)) {
    throw invalid('delimiter', 'one ASCII character other than a quote or line break', delimiter);
  }
  if (header !== true && !(isNames(header) && header.length > 0 && firstRepeated(header) === undefined)) {
    throw invalid('header', 'true, or an array of different column names', header);
  }
  checkInteger('skipLines', skipLines, 0);
  if (escapeChar !== undefined && (!matches(escapeChar, /^[!-~]$/) || escapeChar === delimiter?.[0] || !quote)) {
    throw invalid('escape', 'one ASCII character other than the delimiter, in a file with quotes', escapeChar);
  }
  if (comment !== undefined && (!matches(comment, /^[!#-~][ !#-~]*$/) || comment[0] === quote)) {
    throw invalid('comment', "ASCII characters other than quotes, such as '#'", comment);
  }
  if (skipSpaces !== undefined && (typeof skipSpaces !== 'boolean' || (skipSpaces && delimiter?.[0] === ' '))) {
    throw invalid('skipSpaces', 'true or false, and false if the delimiter is a space', skipSpaces);
  }
}

function matches(value: unknown, pattern: RegExp): boolean {
  return typeof value === 'string' && pattern.test(value);
}

export function isNames(value: unknown): boolean {
  return Array.isArray(value) && value.every((name) => typeof name === 'string');
}

export function firstRepeated(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name).size);
}
