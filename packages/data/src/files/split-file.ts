import { stat } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { checkInteger, checkOptionNames, invalid, normalizeLocation, ShoalError } from '@shoal/base';
import type { Partition } from '../placement/assign-partitions.ts';
import { findCuts } from './boundaries.ts';
import { byteChunks } from './byte-chunks.ts';
import { checkSameColumns } from './csv-header.ts';
import { readCsvLayout } from './csv-layout.ts';
import { CSV_OPTIONS, type CsvOptions, checkCsvOptions, firstCsvOption, isNames } from './csv-options.ts';
import { checkEncoding, encodingName } from './encoding.ts';
import { type FileSplit, unreadable } from './file-split.ts';
import { findFiles } from './find-files.ts';

/** For `splitFile`. Those of `group.split` are `GroupSplitOptions`. */
export interface SplitOptions extends CsvOptions {
  /** How many splits to aim for. Few records give fewer, and each file gives at least one. */
  readonly count: number;
  /** Default: `'csv'` for `.csv` and `.tsv` files or when a CSV option is given, and otherwise `'lines'`. */
  readonly format?: 'lines' | 'jsonl' | 'csv';
  /** A label that `TextDecoder` knows. Default: `'utf-8'`. */
  readonly encoding?: string;
  /** Copied to every partition. */
  readonly location?: string;
  /** Hosts that have a copy of the files. Copied to every partition. */
  readonly hosts?: readonly string[];
}

const MAX_COUNT = 1_000_000;
const FILES_AT_ONCE = 8;
/** File times advance in steps of up to this long. */
const CLOCK_TICK_MS = 12;
/** In these, a byte that looks like a line break, quote or delimiter always is one. */
const CUTTABLE_ENCODING = /^(utf-8|windows-125|iso-8859)/;

/** Cuts a file, or the files of a folder or glob, into partitions that hold each record exactly once. */
export async function splitFile(path: string | URL, options: SplitOptions): Promise<Partition<FileSplit>[]> {
  const name = path instanceof URL && path.protocol === 'file:' ? fileURLToPath(path) : path;
  if (typeof name !== 'string' || name === '') throw invalid('path', 'a file, a folder or a glob', path);
  checkOptions(options);
  const { count, location, hosts } = options;
  const encoding = encodingName(options.encoding);
  const found = await mapFiles(await findFiles(name), (each) => describeFile(each, encoding, options));
  checkSameColumns(found);
  const files = found.some(({ end }) => end > 0) ? found.filter(({ end }) => end > 0) : found.slice(0, 1);

  const total = files.reduce((sum, { end }) => sum + end, 0);
  let before = 0;
  const shares = files.map((file) => {
    const given = Math.round((before / total) * count);
    before += file.end;
    const cuttable = file.end > 0 && !file.gzip && CUTTABLE_ENCODING.test(encoding);
    return { file, share: cuttable ? Math.round((before / total) * count) - given : 1 };
  });
  const splits = await mapFiles(shares, async ({ file, share }) => {
    const cuts = await findCuts(file, share);
    return [0, ...cuts].map((start, i) => ({ ...file, start, end: cuts[i] ?? file.end }));
  });
  const placement = { ...(location !== undefined && { location }), ...(hosts && { hosts }) };
  return splits.flat().map((spec) => ({ spec, size: spec.end - spec.start, ...placement }));
}

/** Keeps the order, and reports the first file at fault rather than the quickest. */
async function mapFiles<T, R>(files: readonly T[], step: (file: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < files.length; at += FILES_AT_ONCE) {
    for (const outcome of await Promise.allSettled(files.slice(at, at + FILES_AT_ONCE).map(step))) {
      if (outcome.status === 'rejected') throw outcome.reason;
      results.push(outcome.value);
    }
  }
  return results;
}

/** The whole file as one split. */
async function describeFile(path: string, encoding: string, options: SplitOptions): Promise<FileSplit> {
  const stats = await stat(path).catch((error) => Promise.reject(unreadable(path, error)));
  if (!stats.isFile()) throw new ShoalError('INVALID_ARGUMENT', `${path} is not a regular file, so it cannot be split`);
  // A second write within the same tick would leave the file's time as it is, and go unnoticed.
  if (Math.abs(Date.now() - stats.mtimeMs) < CLOCK_TICK_MS) await setTimeout(CLOCK_TICK_MS);

  const { size, mtimeMs } = stats;
  let file: FileSplit = { path, start: 0, end: size, fileSize: size, modifiedMs: mtimeMs, gzip: false, encoding };
  let head = await firstChunk(file);
  if (head[0] === 0x1f && head[1] === 0x8b) {
    file = { ...file, gzip: true };
    head = await firstChunk(file);
  }
  await checkEncoding(file, head);
  return isCsv(path, options) ? { ...file, csv: await readCsvLayout(file, options) } : file;
}

async function firstChunk(file: FileSplit): Promise<Buffer> {
  for await (const chunk of byteChunks(file)) return chunk;
  return Buffer.alloc(0);
}

function isCsv(path: string, options: SplitOptions): boolean {
  return options.format ? options.format === 'csv' : !!firstCsvOption(options) || /\.[ct]sv(\.gz)?$/i.test(path);
}

function checkOptions(options: SplitOptions): void {
  checkOptionNames(options, ['count', 'format', 'encoding', 'location', 'hosts', ...CSV_OPTIONS]);
  const { count, format = 'csv', location, hosts } = options;
  checkInteger('count', count, 1);
  if (count > MAX_COUNT) throw new ShoalError('LIMIT_EXCEEDED', `count may be at most ${MAX_COUNT}, got ${count}`);
  if (!['lines', 'jsonl', 'csv'].includes(format)) throw invalid('format', "'lines', 'jsonl' or 'csv'", format);
  const given = firstCsvOption(options);
  if (format !== 'csv' && given) throw invalid('format', `'csv' with ${given}`, format);
  if (hosts !== undefined && !isNames(hosts)) throw invalid('hosts', 'an array of names', hosts);
  checkCsvOptions(options);
  normalizeLocation(location);
}
