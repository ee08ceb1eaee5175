// What is wrong with a row of CSV, and which option would read it.
import { nextClosing, nextOpening } from './csv-quotes.ts';
import { isBlankRow } from './csv-rows.ts';
import type { CsvDialect, CsvLayout } from './file-split.ts';
import { isBlank } from './read-lines.ts';

export const MISQUOTED = 'text follows a closing quote. Inside a quoted field, a quote is written twice';
export const UNCLOSED = 'a quote opens in this row and never closes';
export const JOINED =
  'a quoted field spans lines that could each be a row. If quotes are ordinary characters in this file, ' +
  `give splitFile { quote: false }, and otherwise { quote: '"' }`;
export const TITLE_HINT = 'If a title stands above the header, give splitFile { skipLines }';
export const COMMENT_MARK = /^(#|\/\/)/;

export function findFault(row: readonly string[], columns: readonly string[]): string | undefined {
  if (row.length < columns.length) return `expected ${columns.length} fields, got ${row.length}`;
  if (row.length > columns.length && !isBlankRow(row.slice(columns.length))) {
    return `expected ${columns.length} fields, got ${row.length}. Quote a value that holds the delimiter. ${TITLE_HINT}`;
  }
  if (columns.length > 1 && row[1].trim() === columns[1] && columns.every((name, i) => row[i].trim() === name)) {
    return 'the header appears again, as when files are joined. Remove it, or split the folder of separate files';
  }
  return undefined;
}

/**
 * In a file that quotes nothing, a stray quote and a later one would join all the rows between them into one. Returns
 * the offset of a quote that may do so, or -1.
 */
export function findJoinedRows(text: string, csv: CsvLayout): number {
  const [separator] = csv.delimiter;
  // Prose has commas, semicolons and spaces, so with those delimiters a row must also start with a number.
  const numbered = csv.spaced ? /^\d+[,;]/ : /^\d+[,; ]\S/;
  const start = ',; '.includes(separator) ? numbered : /^/;
  const couldBeRow = (line: string): boolean =>
    isBlank(line) || (start.test(line) && line.split(separator).length === csv.columns.length);
  let lineEnd = -1;
  for (let open = nextOpening(text, 0, csv); open >= 0; ) {
    const close = nextClosing(text, open + 1, csv);
    if (close < 0) break;
    if (lineEnd < open) lineEnd = text.indexOf('\n', open);
    if (lineEnd < close) {
      const end = text.indexOf('\n', close);
      // The last line alone rules out nearly every field, at less cost.
      if (couldBeRow(text.slice(text.lastIndexOf('\n', close) + 1, end))) {
        const lines = text.slice(text.lastIndexOf('\n', open) + 1, end).split('\n');
        if (lines.every(couldBeRow) && !isIndentedText(lines)) return open;
      }
    }
    open = nextOpening(text, close + 1, csv);
  }
  return -1;
}

/** A tab that starts every line but the first is indentation, rather than the end of an empty first field. */
function isIndentedText([first, ...rest]: readonly string[]): boolean {
  return !first.startsWith('\t') && rest.every((line) => line.startsWith('\t') || isBlank(line));
}

/** Adds to a cause the options that the text of the faulty row calls for. */
export function withHints(cause: string, text: string, dialect: CsvDialect): string {
  const { delimiter, spaced, quote = '"', comment } = dialect;
  const mark = COMMENT_MARK.exec(text)?.[0];
  const hints = [cause];
  if (mark && !comment) hints.push(`If this line is a comment, give splitFile { comment: '${mark}' }`);
  if (!quote) return hints.join('. ');
  if (!dialect.escape && text.includes(`\\${quote}`)) {
    hints.push("If a backslash escapes a quote in this file, give splitFile { escape: '\\\\' }");
  }
  if (!spaced && text.includes(`${delimiter} ${quote}`)) {
    hints.push('If spaces after a delimiter are no part of the value, give splitFile { skipSpaces: true }');
  }
  if (text.includes(quote)) hints.push('If quotes are ordinary characters, give splitFile { quote: false }');
  else if (text.includes(`${delimiter}'`)) hints.push(`If fields are in single quotes, give splitFile { quote: "'" }`);
  return hints.join('. ');
}
