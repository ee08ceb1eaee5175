import { checkOptionNames, invalid } from '@shoal/base';
import { checkSplit, type FileSplit } from './file-split.ts';
import { type Records, recordsOf } from './records.ts';
import { textBlocks } from './text-blocks.ts';

/** For `readLines` and `readCsv`. */
export interface ReadOptions {
  /** Also yields lines and rows that hold nothing but white space. Default: false. */
  readonly keepBlank?: boolean;
}

/** The lines of a split, without their line breaks. */
export function readLines(split: FileSplit, options: ReadOptions = {}): Records<string> {
  checkSplit(split);
  const keepBlank = keepsBlank(options);
  return recordsOf(async function* () {
    for await (const { text } of textBlocks(split)) {
      const lines = text.split('\n');
      lines.pop();
      yield keepBlank || !lines.some(isBlank) ? lines : lines.filter((line) => !isBlank(line));
    }
  });
}

export function keepsBlank(options: ReadOptions): boolean {
  checkOptionNames(options, ['keepBlank']);
  const { keepBlank = false } = options;
  if (typeof keepBlank !== 'boolean') throw invalid('keepBlank', 'true or false', keepBlank);
  return keepBlank;
}

export function isBlank(text: string): boolean {
  const first = text.charCodeAt(0);
  return !(first > 32 && first < 127) && text.trim() === '';
}
