import { checkOptionNames } from '@shoal/task';
import { ShoalError } from '@shoal/wire';
import { TITLE_HINT } from './csv-layout.ts';
import { isBlankRow, linesIn, loadCsvParser, MISQUOTED, UNCLOSED } from './csv-rows.ts';
import { type CsvLayout, checkSplit, type FileSplit } from './file-split.ts';
import type { ReadOptions } from './read-lines.ts';
import { type Records, recordsOf } from './records.ts';
import { afterLines, faultAt, MAX_RECORD_LENGTH, type TextBlock, textBlocks } from './text-blocks.ts';

type CsvRecord = Record<string, string>;

interface RowBlock extends TextBlock {
  readonly rows: string[][];
}

/** The rows of a split, keyed by column name. Values stay text. */
export function readCsv(split: FileSplit, options: ReadOptions = {}): Records<CsvRecord> {
  checkSplit(split);
  checkOptionNames(options, ['keepBlank']);
  const { keepBlank = false } = options;
  const { csv } = split;
  if (!csv) {
    throw new ShoalError('INVALID_ARGUMENT', `${split.path} was split as lines. Give splitFile { format: 'csv' }`);
  }
  const { columns, spaced } = csv;
  // Copies of it share one shape, and a column named __proto__ stays a column.
  const emptyRecord: CsvRecord = Object.fromEntries(columns.map((name) => [name, '']));

  return recordsOf(async function* () {
    for await (const block of rowBlocks(split, csv)) {
      const { rows } = block;
      const records: CsvRecord[] = [];
      let quoted: boolean[] | undefined;
      for (let i = 0; i < rows.length; i++) {
        const row = spaced ? rows[i].map(withoutPadding) : rows[i];
        if (isBlankRow(row)) {
          quoted ??= startsQuoted(block);
          if (keepBlank || quoted[i]) records.push(blankRecord(row, columns));
          continue;
        }
        const cause = findFault(row, columns);
        if (cause) throw await faultAt(split, block.line + linesIn(rows.slice(0, i)), cause);
        const record = { ...emptyRecord };
        for (let column = 0; column < columns.length; column++) record[columns[column]] = row[column];
        records.push(record);
      }
      yield records;
    }
  });
}

async function* rowBlocks(split: FileSplit, { delimiter, headerLines }: CsvLayout): AsyncGenerator<RowBlock> {
  const parse = await loadCsvParser();
  const skipped = split.start === 0 ? headerLines : 0;
  let text = '';
  let line = 0;
  let retryAt = 0;

  async function takeRows(): Promise<RowBlock> {
    const { rows, rest, misquoted } = parse(text, delimiter);
    if (misquoted !== undefined) throw await faultAt(split, line + linesIn(rows.slice(0, misquoted)), MISQUOTED);
    const block = { text, line, rows };
    if (rest !== '') line += linesIn(rows);
    text = rest;
    if (rest.length > MAX_RECORD_LENGTH) {
      const cause = `a row may have at most ${MAX_RECORD_LENGTH} characters. Is a quote left open?`;
      throw await faultAt(split, line, cause, 'LIMIT_EXCEEDED');
    }
    // A long quoted field is parsed again only when it has doubled, which keeps the time linear.
    retryAt = Math.min(2 * rest.length, MAX_RECORD_LENGTH);
    return block;
  }

  for await (const block of textBlocks(split)) {
    if (text === '') line = Math.max(block.line, skipped);
    text += block.text.slice(afterLines(block.text, skipped - block.line));
    if (text.length > retryAt) yield await takeRows();
  }
  if (text !== '') yield await takeRows();
  if (text !== '') throw await faultAt(split, line, UNCLOSED);
}

function withoutPadding(value: string, column: number): string {
  return column > 0 && value.startsWith(' ') ? value.slice(1) : value;
}

function findFault(row: readonly string[], columns: readonly string[]): string | undefined {
  if (row.length < columns.length) return `expected ${columns.length} fields, got ${row.length}`;
  if (row.length > columns.length && !isBlankRow(row.slice(columns.length))) {
    return `expected ${columns.length} fields, got ${row.length}. Quote a value that holds the delimiter. ${TITLE_HINT}`;
  }
  if (columns.length > 1 && row[1].trim() === columns[1] && columns.every((name, i) => row[i].trim() === name)) {
    return 'the header appears again, as when files are joined. Remove it, or split the folder of separate files';
  }
  return undefined;
}

/** Writers spell a record of empty values `""`, which sets it apart from a blank line. */
function startsQuoted({ text, rows }: RowBlock): boolean[] {
  if (!text.includes('"')) return [];
  const lines = text.split('\n');
  let line = 0;
  return rows.map((row) => {
    const first = lines[line];
    line += linesIn([row]);
    return first.startsWith('"');
  });
}

function blankRecord(row: readonly string[], columns: readonly string[]): CsvRecord {
  return Object.fromEntries(columns.map((name, i) => [name, row[i] ?? '']));
}
