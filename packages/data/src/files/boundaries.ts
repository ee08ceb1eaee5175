import { nextClosing, nextOpening } from './csv-quotes.ts';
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
async function csvCuts(file: FileSplit, csv: CsvLayout, count: number): Promise<number[]> {
  const cuts: number[] = [];
  let target = -1;
  let offset = 0;
  let linesToSkip = csv.headerLines;
  let quoted = false;

  for await (const lines of rawBlocks(file)) {
    let first = offset === 0 && file.encoding === 'utf-8' && lines.startsWith(UTF8_BOM) ? UTF8_BOM.length : 0;
    for (; linesToSkip > 0 && first < lines.length; linesToSkip--) first = afterNextBreak(lines, first);
    const block = lines.slice(first);
    offset += first;
    if (target < 0 && linesToSkip === 0) target = nextTarget(file, count, offset);
    let lineEnd = 0;

    for (let at = 0; at < block.length; quoted = !quoted) {
      const quote = quoted ? nextClosing(block, at, csv) : nextOpening(block, at, csv);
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
    }
    offset += block.length;
    if (target >= file.end - 1) break;
  }
  return cuts;
}
