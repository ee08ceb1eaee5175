import { invalid } from '@shoal/base';
import { MISQUOTED, TITLE_HINT, UNCLOSED, withHints } from './csv-faults.ts';
import { findHeaderFault } from './csv-header.ts';
import type { CsvOptions } from './csv-options.ts';
import { type CsvParser, type CsvRows, isBlankRow, loadCsvParser, rowStarts } from './csv-rows.ts';
import type { CsvDialect, CsvLayout, FileSplit } from './file-split.ts';
import { isBlank } from './read-lines.ts';
import { afterLines, countBreaks, faultAt, textBlocks } from './text-blocks.ts';

/** The top of a file under one delimiter. */
interface Reading extends CsvRows {
  readonly dialect: CsvDialect;
  /** The rows that are not blank. */
  readonly filled: string[][];
}

const DELIMITERS = [',', ';', '\t', '|'];
const SAMPLE_LENGTH = 16 * 1024;
const MAX_HEADER_LENGTH = 2 ** 24;

/** Finds the delimiter and the columns of a whole file, and refuses to guess between readings that both fit. */
export async function readCsvLayout(file: FileSplit, options: CsvOptions): Promise<CsvLayout> {
  const parse = await loadCsvParser();
  let { header, skipLines: skipped = 0 } = options;
  let sample = await readSample(file, parse, options);
  const excelHint = /^"?sep=([\t -~])"?\n/i.exec(sample);
  if (excelHint) {
    sample = sample.slice(excelHint[0].length);
    skipped++;
  }

  const readings = readAllWays(parse, sample, { ...options, delimiter: options.delimiter ?? excelHint?.[1] });
  const [reading, rival] = chooseReadings(readings, file.path);
  const { dialect, rows, filled } = reading;
  const headerRow = filled.length > 0 ? rows.indexOf(filled[0]) : rows.length;
  const start = rowStarts(sample, rows.slice(0, headerRow), dialect)[headerRow];
  const headerText = sample.slice(start.offset, sample.indexOf('\n', start.offset));
  const fail = async (cause: string): Promise<never> => {
    throw await faultAt(file, skipped + start.line, cause);
  };
  const failWithHints = (cause: string): Promise<never> => fail(withHints(cause, headerText, dialect));
  if (rival) {
    const names = `${JSON.stringify(dialect.delimiter)} or ${JSON.stringify(rival.dialect.delimiter)}`;
    await fail(`the delimiter could be ${names}. Give splitFile { delimiter }`);
  }

  const columns = (filled[0] ?? []).map((name) => name.trim());
  // Spreadsheets pad rows with empty cells. A value in one of them is reported when it is read.
  while (columns.at(-1) === '') columns.pop();
  const headerLines = skipped + start.line + 1 + countBreaks(filled[0]?.join('') ?? '');
  if (Array.isArray(header)) {
    // Of a file that was cut into parts, the first part still has the header.
    const named = columns.length === header.length && header.every((name, i) => name === columns[i]);
    return { ...dialect, columns: [...header], headerLines: named && header.length > 1 ? headerLines : skipped };
  }
  if (reading.misquoted === headerRow) await failWithHints(`${MISQUOTED}. ${TITLE_HINT}`);
  if (filled.length === 0 && reading.rest !== '') await failWithHints(`${UNCLOSED}. ${TITLE_HINT}`);
  if (filled.length === 0 && options.skipLines && file.end > 0) {
    await fail(`no header follows the ${options.skipLines} lines of { skipLines }`);
  }
  if (filled[0]?.length === 1 && readings.length > 1 && readings.some(splitsMostRows)) {
    await failWithHints(
      `the header has one column, but the rows look like several. ${TITLE_HINT}; or give it { delimiter }`,
    );
  }
  const spacedAlone = !!dialect.spaced && !sample.includes(`${dialect.delimiter} `, start.offset + headerText.length);
  const cause = findHeaderFault({ names: columns, text: headerText, below: filled.slice(1, 3), spacedAlone }, options);
  if (cause) await fail(cause);
  return { ...dialect, columns, headerLines };
}

/** Enough of the file to hold the header and some rows. */
async function readSample(file: FileSplit, parse: CsvParser, options: CsvOptions): Promise<string> {
  const { skipLines = 0 } = options;
  let sample = '';
  let wanted = SAMPLE_LENGTH;
  for await (const { text, line } of textBlocks(file)) {
    sample += text.slice(afterLines(text, skipLines - line));
    if (sample.length < wanted) continue;
    const readings = readAllWays(parse, sample, options);
    if (readings.every(hasRows)) break;
    if (sample.length > MAX_HEADER_LENGTH) {
      if (readings[0].filled.length > 0) break;
      const blank = /^\s*/.exec(sample)?.[0] ?? '';
      const cause = `no row ends in the first ${MAX_HEADER_LENGTH} characters. Is a quote left open?`;
      throw await faultAt(file, skipLines + countBreaks(blank), cause, 'LIMIT_EXCEEDED');
    }
    wanted = 2 * sample.length;
  }
  return sample;
}

function hasRows({ filled, misquoted }: Reading): boolean {
  return filled.length > 1 || misquoted !== undefined;
}

/** One reading for each delimiter that the options leave possible. */
function readAllWays(parse: CsvParser, sample: string, options: CsvOptions): Reading[] {
  const { quote, comment, skipSpaces } = options;
  const escapeChar = options.escape === (quote ?? '"') ? undefined : options.escape;
  const delimiters = (options.delimiter ? [options.delimiter] : DELIMITERS).filter(
    ([each]) => each !== escapeChar && !comment?.includes(each),
  );
  if (delimiters.length === 0) throw invalid('comment and escape', 'without the delimiter', comment ?? escapeChar);
  const given = {
    ...(quote !== undefined && { quote }),
    ...(escapeChar && { escape: escapeChar }),
    ...(comment && { comment }),
  };
  const read = (delimiter: string, spaced: boolean): Reading => {
    const dialect = { delimiter, spaced, ...given };
    const parsed = parse(sample, dialect);
    return { ...parsed, dialect, filled: parsed.rows.filter((row) => !isBlankRow(row)) };
  };

  return delimiters.map((delimiter) => {
    const plain = read(delimiter, skipSpaces ?? false);
    if (skipSpaces !== undefined || delimiter.length > 1 || delimiter === ' ') return plain;
    const [first = []] = plain.filled;
    // A value may start with a space by chance, but a column name does not.
    const values = first.slice(1).filter((value) => !isBlank(value));
    if (!values[Array.isArray(options.header) ? 'every' : 'some']((value) => value.startsWith(' '))) return plain;
    const spaced = read(delimiter, true);
    // If the row is still the same, its spaces were inside quotes.
    return spaced.filled[0]?.every((value, i) => value === first[i]) === false ? spaced : plain;
  });
}

/** The reading that fits best, and a second one if that fits every row too. */
function chooseReadings(readings: readonly Reading[], path: string): [Reading, Reading?] {
  const tab = /\.tsv(\.gz)?$/i.test(path) && readings.find(({ dialect }) => dialect.delimiter === '\t');
  if (tab && (fit(tab) > 0 || readings.every((each) => fit(each) === 0))) return [tab];
  const [best, second] = readings.toSorted((a, b) => fit(b) - fit(a));
  return second && fit(second) === 1 ? [best, second] : [best];
}

/** The share of rows that are as wide as the first, or 0 if the first does not split. */
function fit({ filled, misquoted }: Reading): number {
  const width = filled[0]?.length ?? 0;
  if (width < 2) return 0;
  return filled.filter((row) => row.length === width).length / (filled.length + (misquoted === undefined ? 0 : 1));
}

function splitsMostRows({ filled }: Reading): boolean {
  return filled.filter((row) => row.length > 1).length >= Math.max(1, filled.length / 2);
}
