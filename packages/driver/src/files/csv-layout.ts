import { type CsvParser, type CsvRows, isBlankRow, linesIn, loadCsvParser, MISQUOTED, UNCLOSED } from './csv-rows.ts';
import type { CsvLayout, FileSplit } from './file-split.ts';
import { afterLines, countBreaks, faultAt, textBlocks } from './text-blocks.ts';

export interface CsvOptions {
  /** Default: whichever of comma, semicolon, tab and bar fits the top of the file. */
  readonly delimiter?: string;
  /** The column names of a file that has no header, or `true` to vouch for a header that looks like data. */
  readonly header?: true | readonly string[];
  /** Lines to pass over at the top of each file, such as a title. Default: 0. */
  readonly skipLines?: number;
}

/** The top of a file under one delimiter. */
interface Reading extends CsvRows {
  readonly delimiter: string;
  /** The rows that are not blank. */
  readonly filled: string[][];
}

/** A comma and a space comes first, so that it wins over a bare comma when every row has it. */
const DELIMITERS = [', ', ',', ';', '\t', '|'];
const SAMPLE_LENGTH = 16 * 1024;
const MAX_HEADER_LENGTH = 2 ** 24;
export const TITLE_HINT = 'If a title stands above the header, give splitFile { skipLines }';

/** Finds the delimiter and the columns of a whole file, and refuses to guess between readings that both fit. */
export async function readCsvLayout(file: FileSplit, options: CsvOptions): Promise<CsvLayout> {
  const parse = await loadCsvParser();
  let { delimiter, header, skipLines: skipped = 0 } = options;
  let sample = await readSample(file, skipped, parse, delimiter);
  const excelHint = /^"?sep=([\t -~])"?\n/i.exec(sample);
  if (excelHint) {
    delimiter ??= excelHint[1];
    sample = sample.slice(excelHint[0].length);
    skipped++;
  }

  const readings = (delimiter ? [delimiter] : DELIMITERS).map((each) => readWith(parse, sample, each));
  const [reading, rival] = chooseReadings(readings, file.path);
  const headerRow = reading.filled.length > 0 ? reading.rows.indexOf(reading.filled[0]) : reading.rows.length;
  const fail = async (cause: string): Promise<never> => {
    throw await faultAt(file, skipped + linesIn(reading.rows.slice(0, headerRow)), cause);
  };
  if (rival) {
    const names = `${JSON.stringify(reading.delimiter)} or ${JSON.stringify(rival.delimiter)}`;
    await fail(`the delimiter could be ${names}. Give splitFile { delimiter }`);
  }
  if (Array.isArray(header)) return { delimiter: reading.delimiter, columns: [...header], headerLines: skipped };
  if (reading.misquoted === headerRow) await fail(MISQUOTED);
  if (reading.filled.length === 0 && reading.rest !== '') await fail(UNCLOSED);

  const columns = (reading.filled[0] ?? []).map((name) => name.trim());
  if (columns.length === 1 && readings.some(splitsMostRows)) {
    await fail(`the header has one column, but the rows look like several. ${TITLE_HINT}; or give it { delimiter }`);
  }
  // Spreadsheets pad rows with empty cells. A value in one of them is reported when it is read.
  while (columns.at(-1) === '') columns.pop();
  if (!header && looksLikeData(columns)) {
    await fail(
      "the first row looks like data. Give splitFile the column names as { header: ['x', 'y'] }, " +
        'or { header: true } if this row is the header',
    );
  }
  const repeated = firstRepeated(columns);
  if (repeated !== undefined) {
    const cause = repeated === '' ? 'several columns have no name' : `two columns are named "${repeated}"`;
    await fail(`${cause}. To name them, give splitFile { skipLines: 1, header: ['x', 'y'] }`);
  }
  const headerLines = skipped + linesIn(reading.rows.slice(0, headerRow + 1));
  const spaced = columns.length > 1 && columns.every((_, i) => i === 0 || reading.filled[0][i].startsWith(' '));
  return { delimiter: reading.delimiter, columns, headerLines, spaced };
}

export function firstRepeated(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name).size);
}

/** Enough of the file to hold the header and some rows. */
async function readSample(file: FileSplit, skipLines: number, parse: CsvParser, delimiter?: string): Promise<string> {
  let sample = '';
  let wanted = SAMPLE_LENGTH;
  for await (const { text, line } of textBlocks(file)) {
    sample += text.slice(afterLines(text, skipLines - line));
    if (sample.length < wanted) continue;
    if ((delimiter ? [delimiter] : DELIMITERS).every((each) => hasRows(readWith(parse, sample, each)))) break;
    if (sample.length > MAX_HEADER_LENGTH) {
      if (readWith(parse, sample, delimiter ?? ',').filled.length > 0) break;
      const cause = `no row ends in the first ${MAX_HEADER_LENGTH} characters. Is a quote left open?`;
      throw await faultAt(file, skipLines + countBreaks(/^\s*/.exec(sample)?.[0] ?? ''), cause, 'LIMIT_EXCEEDED');
    }
    wanted = 2 * sample.length;
  }
  return sample;
}

function hasRows({ filled, misquoted }: Reading): boolean {
  return filled.length > 1 || misquoted !== undefined;
}

function readWith(parse: CsvParser, sample: string, delimiter: string): Reading {
  const parsed = parse(sample, delimiter);
  return { ...parsed, delimiter, filled: parsed.rows.filter((row) => !isBlankRow(row)) };
}

/** The reading that fits best, and a second one if that fits every row too. */
function chooseReadings(readings: Reading[], path: string): [Reading, Reading?] {
  if (readings.length === 1) return [readings[0]];
  const [spaced, comma, , tab] = readings;
  const spacedThroughout = fit(spaced) === 1 && spaced.filled.every((row, i) => sameWidth(row, comma, i));
  const candidates = [spacedThroughout && spaced.filled.length > 1 ? spaced : comma, ...readings.slice(2)];
  if (/\.tsv(\.gz)?$/i.test(path) && (fit(tab) > 0 || candidates.every((each) => fit(each) === 0))) return [tab];
  const [best, second] = candidates.sort((a, b) => fit(b) - fit(a));
  return fit(second) === 1 ? [best, second] : [best];
}

/** A bare comma cannot parse `a, "b, c"`, so rows with quotes say nothing against a comma and a space. */
function sameWidth(row: readonly string[], comma: Reading, index: number): boolean {
  const bare = comma.filled[index];
  return !bare || bare.length === row.length || bare.some((field) => field.startsWith(' "'));
}

/** The share of rows that are as wide as the first, or 0 if the first does not split. */
function fit({ filled, misquoted }: Reading): number {
  const width = filled[0]?.length ?? 0;
  if (width < 2) return 0;
  return filled.filter((row) => row.length === width).length / (filled.length + (misquoted === undefined ? 0 : 1));
}

function splitsMostRows({ filled }: Reading, _: number, readings: readonly Reading[]): boolean {
  return readings.length > 1 && filled.filter((row) => row.length > 1).length >= Math.max(1, filled.length / 2);
}

/** Whole numbers among names may be years. Fractions, or nothing but numbers, are more likely a record. */
function looksLikeData(names: readonly string[]): boolean {
  const numbers = names.filter((name) => /^[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(name));
  return numbers.length > 0 && (numbers.length === names.length || numbers.some((name) => /[.,]/.test(name)));
}
