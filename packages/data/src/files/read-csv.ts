import { type ErrorCode, ShoalError } from '@shoal/base';
import { findFault, findJoinedRows, JOINED, MISQUOTED, UNCLOSED, withHints } from './csv-faults.ts';
import { isBlankRow, loadCsvParser, type RowStart, rowStarts } from './csv-rows.ts';
import { type CsvLayout, checkSplit, type FileSplit } from './file-split.ts';
import { keepsBlank, type ReadOptions } from './read-lines.ts';
import { type Records, recordsOf } from './records.ts';
import { afterLines, countBreaks, faultAt, MAX_RECORD_LENGTH, textBlocks } from './text-blocks.ts';

type CsvRecord = Record<string, string>;

interface RowBlock {
  readonly text: string;
  readonly rows: string[][];
  /** The error for the row at an index, or for the open one that follows the last. */
  faultIn(row: number, cause: string, code?: ErrorCode): Promise<ShoalError>;
}

/** How much of a faulty row is searched for signs of another dialect. */
const HINT_LENGTH = 64 * 1024;

/** The rows of a split, keyed by column name. Values stay text. */
export function readCsv(split: FileSplit, options: ReadOptions = {}): Records<CsvRecord> {
  checkSplit(split);
  const keepBlank = keepsBlank(options);
  const { csv } = split;
  if (!csv) {
    throw new ShoalError('INVALID_ARGUMENT', `${split.path} was split as lines. Give splitFile { format: 'csv' }`);
  }
  const { columns, quote = '"' } = csv;
  // Copies of it share one shape, and a column named __proto__ stays a column.
  const emptyRecord: CsvRecord = Object.fromEntries(columns.map((name) => [name, '']));

  return recordsOf(async function* () {
    for await (const { text, rows, faultIn } of rowBlocks(split, csv)) {
      const records: CsvRecord[] = [];
      let starts: RowStart[] | undefined;
      for (let i = 0; i < rows.length; i++) {
        const row = rows[i];
        if (isBlankRow(row)) {
          // Writers spell a record of empty values `""`, which sets it apart from a blank line.
          starts ??= quote && text.includes(quote) ? rowStarts(text, rows, csv) : [];
          if (keepBlank || text[starts[i]?.offset] === quote) records.push(blankRecord(row, columns));
          continue;
        }
        const cause = findFault(row, columns);
        if (cause) throw await faultIn(i, cause);
        const record = { ...emptyRecord };
        for (let column = 0; column < columns.length; column++) record[columns[column]] = row[column];
        records.push(record);
      }
      yield records;
    }
  });
}

async function* rowBlocks(split: FileSplit, csv: CsvLayout): AsyncGenerator<RowBlock> {
  const parse = await loadCsvParser();
  const skipped = split.start === 0 ? csv.headerLines : 0;
  // The text that has not become rows yet, and the lines of the split that it covers.
  let pending = '';
  let firstLine = skipped;
  let endLine = skipped;
  let retryAt = 0;

  async function takeRows(isLast: boolean): Promise<RowBlock> {
    const [text, line] = [pending, firstLine];
    const { rows, rest, misquoted } = parse(text, csv);
    const faultIn: RowBlock['faultIn'] = (row, cause, code) => {
      const [start, next] = rowStarts(text, rows.slice(0, row + 1), csv).slice(row);
      const rowText = text.slice(start.offset, next?.offset).slice(0, HINT_LENGTH);
      return faultAt(split, line + start.line, withHints(cause, rowText, csv), code);
    };
    if (misquoted !== undefined) throw await faultIn(misquoted, MISQUOTED);
    if (rest.length > MAX_RECORD_LENGTH) {
      const cause = `a row may have at most ${MAX_RECORD_LENGTH} characters, so a quote may be left open`;
      throw await faultIn(rows.length, cause, 'LIMIT_EXCEEDED');
    }
    if (isLast && rest !== '') throw await faultIn(rows.length, UNCLOSED);
    pending = rest;
    firstLine = endLine - countBreaks(rest);
    const spansLines = firstLine - line > rows.length;
    const joined = spansLines && csv.quote === undefined ? findJoinedRows(text, csv) : -1;
    if (joined >= 0) throw await faultAt(split, line + countBreaks(text.slice(0, joined)), JOINED);
    // A long quoted field is parsed again only when it has doubled, which keeps the time linear.
    retryAt = Math.min(2 * rest.length, MAX_RECORD_LENGTH);
    return { text, rows, faultIn };
  }

  for await (const block of textBlocks(split)) {
    pending += block.text.slice(afterLines(block.text, skipped - block.line));
    endLine = block.endLine;
    if (pending.length > retryAt) yield await takeRows(false);
  }
  if (pending !== '') yield await takeRows(true);
}

function blankRecord(row: readonly string[], columns: readonly string[]): CsvRecord {
  return Object.fromEntries(columns.map((name, i) => [name, row[i] ?? '']));
}
