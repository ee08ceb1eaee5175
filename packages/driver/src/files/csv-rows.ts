import { isBlank } from './read-lines.ts';
import { countBreaks } from './text-blocks.ts';

export interface CsvRows {
  readonly rows: string[][];
  /** The text of a last row whose quote is still open. */
  readonly rest: string;
  /** The index of the first row in which text follows a closing quote. */
  readonly misquoted?: number;
}

export type CsvParser = (text: string, delimiter: string) => CsvRows;

export const MISQUOTED = 'text follows a closing quote. Inside a quoted field, a quote is written twice ("")';
export const UNCLOSED = 'a quote opens in this row and never closes';

/** The parser takes whole lines that end in `\n`. */
export async function loadCsvParser(): Promise<CsvParser> {
  const { default: papa } = await import('papaparse');
  return (text, delimiter) => {
    // Papa's "fast" mode, which splits strings, is the slower of its two.
    const { data, errors, meta } = new papa.Parser({ delimiter, newline: '\n', fastMode: false }).parse(text, 0, true);
    return { rows: data, rest: text.slice(meta.cursor), misquoted: errors[0]?.row };
  };
}

export function isBlankRow(row: readonly string[]): boolean {
  return row.every(isBlank);
}

/** How many lines the rows take up. */
export function linesIn(rows: readonly string[][]): number {
  return rows.reduce((lines, row) => lines + 1 + countBreaks(row.join('')), 0);
}
