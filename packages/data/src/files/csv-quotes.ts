// Finds the quoted fields in whole lines of CSV, which may be decoded text or one character for each byte.
import type { CsvDialect } from './file-split.ts';

/** The next quote that opens a field, or -1. `from` is the start of a row, or follows a closing quote. */
export function nextOpening(text: string, from: number, dialect: CsvDialect): number {
  const { quote = '"', comment } = dialect;
  if (!quote) return -1;
  for (let at = text.indexOf(quote, from); at >= 0; at = text.indexOf(quote, at + 1)) {
    // A quote anywhere else, as in `5" disk`, is an ordinary character.
    if (startsField(text, at, dialect) && !(comment && isInComment(text, from, at, comment))) return at;
  }
  return -1;
}

/** The quote that closes the field which is open at `from`, or -1. */
export function nextClosing(text: string, from: number, dialect: CsvDialect): number {
  const quote = dialect.quote || '"';
  for (let at = text.indexOf(quote, from); at >= 0; at = text.indexOf(quote, at + 1)) {
    if (dialect.escape && isEscaped(text, at, dialect.escape)) continue;
    if (text[at + 1] !== quote) return at;
    at++;
  }
  return -1;
}

function startsLine(text: string, at: number): boolean {
  return at === 0 || text[at - 1] === '\n' || text[at - 1] === '\r';
}

function startsField(text: string, at: number, { delimiter, spaced }: CsvDialect): boolean {
  let before = at - 1;
  if (spaced || delimiter.length > 1) while (text[before] === ' ' && delimiter[0] !== ' ') before--;
  return text[before] === delimiter[0] || startsLine(text, at);
}

function isInComment(text: string, from: number, at: number, comment: string): boolean {
  let start = at;
  while (start > from && !startsLine(text, start)) start--;
  return startsLine(text, start) && text.startsWith(comment, start);
}

/** Escapes before a quote escape each other in pairs. */
function isEscaped(text: string, at: number, escapeChar: string): boolean {
  let start = at;
  while (text[start - 1] === escapeChar) start--;
  return (at - start) % 2 === 1;
}
