import { checkOptionNames, invalid, messageOf } from '@shoal/base';
import { checkSplit, type FileSplit } from './file-split.ts';
import { isBlank } from './read-lines.ts';
import { type Records, recordsOf } from './records.ts';
import { faultAt, textBlocks } from './text-blocks.ts';

/** For `readJsonLines`. */
export interface JsonLinesOptions {
  /** What becomes of an integer that is not a safe one, such as a 64-bit id. Default: `'error'`. */
  readonly bigIntegers?: 'error' | 'string' | 'round';
}

/** Not a `{n}` quantifier, because V8's regex engine then skips quickly through text that has no such run. */
const SIXTEEN_DIGITS = new RegExp(`[^\\d."]${'\\d'.repeat(16)}`);
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/gs;

/** The value on each line of a split. `T` is not checked. */
export function readJsonLines<T = unknown>(split: FileSplit, options: JsonLinesOptions = {}): Records<T> {
  checkSplit(split);
  checkOptionNames(options, ['bigIntegers']);
  const { bigIntegers = 'error' } = options;
  if (!['error', 'string', 'round'].includes(bigIntegers)) {
    throw invalid('bigIntegers', "'error', 'string' or 'round'", bigIntegers);
  }
  return recordsOf(async function* () {
    for await (const { text, line } of textBlocks(split)) {
      const suspect = bigIntegers !== 'round' && hasLongInteger(text);
      const lines = text.split('\n');
      const values: T[] = [];
      let i = 0;
      try {
        for (; i < lines.length; i++) {
          if (isBlank(lines[i])) continue;
          const value = JSON.parse(lines[i]);
          values.push(suspect && hasLongInteger(lines[i]) ? parseExactly(lines[i], bigIntegers === 'string') : value);
        }
      } catch (error) {
        const hint = error instanceof SyntaxError ? 'expected one whole JSON value on each line. ' : '';
        throw await faultAt(split, line + i, hint + messageOf(error));
      }
      yield values;
    }
  });
}

function hasLongInteger(text: string): boolean {
  return SIXTEEN_DIGITS.test(text) || /^\d{16}/.test(text);
}

function parseExactly<T>(json: string, asString: boolean): T {
  const quoted = json.replace(STRING_OR_NUMBER, (token) => {
    if (!/^-?\d{16,}$/.test(token) || Number.isSafeInteger(Number(token))) return token;
    if (asString) return `"${token}"`;
    throw new RangeError(
      `the integer ${token.slice(0, 40)} is beyond Number.MAX_SAFE_INTEGER, where numbers are rounded. ` +
        "Give readJsonLines { bigIntegers: 'string' } or { bigIntegers: 'round' }",
    );
  });
  return JSON.parse(quoted);
}
