import { nextClosing, nextOpening } from './csv-quotes.ts';
import type { CsvDialect } from './file-split.ts';
import { isBlank } from './read-lines.ts';
import { afterLines, countBreaks } from './text-blocks.ts';

export interface CsvRows {
  readonly rows: string[][];
  /** The text of a last row whose quote is still open. */
  readonly rest: string;
  /** The index of the first row in which text follows a closing quote. */
  readonly misquoted?: number;
}

export type CsvParser = (text: string, dialect: CsvDialect) => CsvRows;

/** The parser takes whole lines that end in `\n`. */
export async function loadCsvParser(): Promise<CsvParser> {
  const { default: papa } = await import('papaparse');
  return (text, dialect) => {
    const { quote = '"', comment } = dialect;
    const standard = standardize(text, dialect);
    const { data, errors, meta } = new papa.Parser({
      delimiter: fullDelimiter(dialect),
      newline: '\n',
      quoteChar: quote || undefined,
      comments: comment,
      // Papa's "fast" mode ignores quotes. It is the slower of the two.
      fastMode: !quote,
    }).parse(standard, 0, true);
    let end = meta.cursor;
    while (comment && standard.startsWith(comment, end)) end = standard.indexOf('\n', end) + 1;
    const rest = end === standard.length ? '' : standard.slice(end);
    return {
      rows: data,
      rest: rest === '' || standard === text ? rest : text.slice(afterLines(text, countBreaks(standard.slice(0, end)))),
      misquoted: errors[0]?.row,
    };
  };
}

function fullDelimiter({ delimiter, spaced }: CsvDialect): string {
  return spaced ? `${delimiter[0]} ` : delimiter;
}

/**
 * Rewrites what Papa has no option for, and keeps the line breaks. It takes only one spelling of the delimiter, and its
 * `escapeChar` cannot escape itself, so it would read on past the end of `"C:\\"`.
 */
function standardize(text: string, dialect: CsvDialect): string {
  const { quote = '"', escape: escapeChar } = dialect;
  const delimiter = fullDelimiter(dialect);
  const uneven = unevenDelimiters(dialect);
  const escaped = escapeChar ? new RegExp(`${literal(escapeChar)}([${literal(escapeChar)}${quote}])`, 'g') : undefined;
  if (!uneven?.test(text) && !escaped?.test(text)) return text;

  let standard = '';
  for (let at = 0; at < text.length; ) {
    const opened = nextOpening(text, at, dialect) + 1 || text.length;
    const closed = nextClosing(text, opened, dialect) + 1 || text.length;
    const outside = text.slice(at, opened);
    const inside = text.slice(opened, closed);
    standard += uneven ? outside.replace(uneven, () => delimiter) : outside;
    standard += escaped ? inside.replace(escaped, (_, char) => (char === quote ? char + char : char)) : inside;
    at = closed;
  }
  return standard;
}

/** Matches a delimiter that should have one space after it, and has none or several. */
function unevenDelimiters({ delimiter, spaced, quote = '"' }: CsvDialect): RegExp | undefined {
  const pattern = `${literal(delimiter[0])}(?! [^ ]) *`;
  if (spaced) return new RegExp(pattern, 'g');
  return delimiter.length > 1 && quote ? new RegExp(`${pattern}(?=${quote})`, 'g') : undefined;
}

function literal(char: string): string {
  return `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

export function isBlankRow(row: readonly string[]): boolean {
  return row.every(isBlank);
}

/** Where a row stands in the text that was parsed. */
export interface RowStart {
  /** Counted from 0. */
  readonly line: number;
  readonly offset: number;
}

/** The start of each row, and then of what follows the last. */
export function rowStarts(text: string, rows: readonly string[][], { comment }: CsvDialect): RowStart[] {
  const starts: RowStart[] = [];
  let line = 0;
  let offset = 0;
  const passLine = (): void => {
    offset = text.indexOf('\n', offset) + 1;
    line++;
  };
  for (const row of [...rows, []]) {
    while (comment && text.startsWith(comment, offset)) passLine();
    starts.push({ line, offset });
    for (let breaks = countBreaks(row.join('')); breaks >= 0; breaks--) passLine();
  }
  return starts;
}
