import type { CsvLayout, FileSplit } from './file-split.ts';
import { rawBlocks } from './text-blocks.ts';

const UTF8_BOM = '\xEF\xBB\xBF';

/** The offsets, ascending, at which to cut a file into at most `count` runs of whole records. */
export async function findCuts(file: FileSplit, count: number): Promise<number[]> {
  if (count < 2) return [];
  const cuts = await (file.csv ? csvCuts(file, file.csv, count) : lineCuts(file, count));
  return cuts.filter((cut) => cut < file.end);
}

/** The next even share of the file that ends after `offset`, as the offset of its last byte. */
function nextTarget({ end }: FileSplit, count: number, offset: number): number {
  const share = Math.ceil(end / count);
  return (Math.floor(offset / share) + 1) * share - 1;
}

function afterNextBreak(block: string, from: number): number {
  const lineBreak = /\r\n?|\n/g;
  lineBreak.lastIndex = from;
  return lineBreak.test(block) ? lineBreak.lastIndex : block.length;
}

/** Reads a line at each cut, and nothing between. */
async function lineCuts(file: FileSplit, count: number): Promise<number[]> {
  const cuts: number[] = [];
  for (let start = nextTarget(file, count, 0); start < file.end - 1; ) {
    let cut = file.end;
    for await (const block of rawBlocks({ ...file, start })) {
      cut = start + afterNextBreak(block, 0);
      break;
    }
    cuts.push(cut);
    start = nextTarget(file, count, cut);
  }
  return cuts;
}

/** Whether a line break is inside quotes depends on all that precedes it, so this follows the quotes from the top. */
async function csvCuts(file: FileSplit, { delimiter, headerLines }: CsvLayout, count: number): Promise<number[]> {
  const cuts: number[] = [];
  let target = -1;
  let offset = 0;
  let linesToSkip = headerLines;
  let quoted = false;

  for await (const block of rawBlocks(file)) {
    let at = offset === 0 && file.encoding === 'utf-8' && block.startsWith(UTF8_BOM) ? UTF8_BOM.length : 0;
    for (; linesToSkip > 0 && at < block.length; linesToSkip--) at = afterNextBreak(block, at);
    if (target < 0 && linesToSkip === 0) target = nextTarget(file, count, offset + at);
    const first = at;
    let lineEnd = 0;

    while (at < block.length) {
      const quote = block.indexOf('"', at);
      const stop = quote < 0 ? block.length : quote;
      while (!quoted && target - offset < stop) {
        const from = Math.max(at, target - offset);
        if (lineEnd <= from) lineEnd = afterNextBreak(block, from);
        if (lineEnd > stop) break;
        cuts.push(offset + lineEnd);
        target = nextTarget(file, count, offset + lineEnd);
      }
      if (quote < 0) break;
      at = quote + 1;
      if (!quoted) quoted = quote === first || opensField(block, quote, delimiter);
      else if (block[at] === '"') at++;
      else quoted = false;
    }
    offset += block.length;
    if (target >= file.end - 1) break;
  }
  return cuts;
}

/** A quote anywhere else, as in `5" disk`, is an ordinary character. */
function opensField(block: string, quote: number, delimiter: string): boolean {
  return block.endsWith(delimiter, quote) || block[quote - 1] === '\n' || block[quote - 1] === '\r';
}
