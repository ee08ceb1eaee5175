// Whether the first row of a file can be taken for its header.
import { inspect } from 'node:util';
import { ShoalError } from '@shoal/base';
import { COMMENT_MARK, TITLE_HINT } from './csv-faults.ts';
import { type CsvOptions, firstRepeated } from './csv-options.ts';
import type { FileSplit } from './file-split.ts';

const NUMBER = /^[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const YEAR = /^(1[5-9]|2[01])\d\d$/;
const DATE = /^(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4})/;
const GIVE_NAMES = "give splitFile the column names as { header: ['x', 'y'] }";

/** The first row, and what follows it. */
export interface FileTop {
  readonly names: readonly string[];
  /** The first line of that row. */
  readonly text: string;
  readonly below: readonly string[][];
  /** That row has spaces after its delimiters, as a sentence does, and no line below it has. */
  readonly spacedAlone: boolean;
}

export function findHeaderFault(top: FileTop, options: CsvOptions): string | undefined {
  const { names, text } = top;
  const mark = COMMENT_MARK.exec(text)?.[0];
  if (!options.header && mark && !startsWithNumberSign(top)) {
    return (
      `the first row looks like a comment. Give splitFile { comment: '${mark}' }, ` +
      'or { header: true } if this row is the header'
    );
  }
  if (!options.header && looksLikeData(names)) {
    return `the first row looks like data. If it is, ${GIVE_NAMES}, and otherwise { header: true }`;
  }
  if (!options.header && looksLikeTitle(top)) {
    return `the second row looks more like the header than this one. ${TITLE_HINT}, and otherwise { header: true }`;
  }
  if (options.quote === undefined && names.length > 0 && names.every((name) => /^'.*'$/.test(name))) {
    return `the names are in single quotes. Give splitFile { quote: "'" }, or { quote: '"' } to keep them`;
  }
  const repeated = firstRepeated(names);
  if (repeated === undefined) return undefined;
  const cause = repeated === '' ? 'several columns have no name' : `two columns are named "${repeated}"`;
  return `${cause}. To name them, give splitFile { skipLines: 1, header: ['x', 'y'] }. ${TITLE_HINT}`;
}

/** `#` stands for "number" in the name of a column of row numbers, or of counts such as `# of items`. */
function startsWithNumberSign({ names, below: [second] }: FileTop): boolean {
  const isAboveCount = second?.length === names.length && NUMBER.test(second[0].trim());
  return names.length > 1 && (names[0] === '#' || (/^# of /i.test(names[0]) && isAboveCount));
}

/** Numbers among names may be years, or a series after a label: 1, 2, 3 or 8, 16, 32. Others are more likely a record. */
function looksLikeData(names: readonly string[]): boolean {
  if (DATE.test(names[0] ?? '')) return true;
  const numbers = names.filter((name) => NUMBER.test(name));
  if (numbers.length === 0) return false;
  if (numbers.length === names.length || numbers.some((name) => /[.,]/.test(name))) return true;
  if (names[0] === '' || numbers.every((name) => YEAR.test(name))) return false;
  const counting = numbers.length > 1 && numbers.every((name, i) => Number(name) === Number(numbers[0]) + i);
  const doubling =
    numbers.length > 2 && numbers.every((name, i) => Number(name) === (Number(numbers[0]) || 1) * 2 ** i);
  const isSeriesAfterLabel = (counting || doubling) && !NUMBER.test(names[0]);
  return !isSeriesAfterLabel;
}

/** A sentence, or merged cells that leave gaps, above a row of names and then a row with numbers. */
function looksLikeTitle({ names, below: [second, third], spacedAlone }: FileTop): boolean {
  const isOdd = spacedAlone || names.includes('', 1);
  return isOdd && !!third?.some((value) => NUMBER.test(value)) && second.every((value) => /^\s*\p{L}/u.test(value));
}

/** Records are keyed by name, so the order of the columns may differ. */
export function checkSameColumns(files: readonly FileSplit[]): void {
  const [first, ...others] = files.flatMap(({ path, csv }) => (csv?.columns.length ? [{ path, ...csv }] : []));
  const names = new Set(first?.columns);
  const odd = others.find(({ columns }) => columns.length !== names.size || !columns.every((name) => names.has(name)));
  if (!odd) return;
  const list = (columns: readonly string[]): string =>
    inspect(columns, { breakLength: Infinity, compact: true, maxStringLength: 60 });
  throw new ShoalError(
    'BAD_DATA',
    `${odd.path}, line ${odd.headerLines}: the columns are ${list(odd.columns)}, but those of ${first.path} are ` +
      `${list(first.columns)}. The files of one input must agree on their columns. If any has no header, ` +
      `${GIVE_NAMES}. If they are different tables, split each by itself`,
  );
}
