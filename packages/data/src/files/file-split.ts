import type { Stats } from 'node:fs';
import { invalid, messageOf, ShoalError } from '@shoal/base';

/** How a CSV file spells its fields. `CsvOptions` explains each. */
export interface CsvDialect {
  readonly delimiter: string;
  /** Spaces after a delimiter are no part of the value. */
  readonly spaced?: boolean;
  /** Absent unless the caller gave it. */
  readonly quote?: string | false;
  readonly escape?: string;
  readonly comment?: string;
}

/** What the top of a CSV file says, so that no split has to read it again. */
export interface CsvLayout extends CsvDialect {
  readonly columns: readonly string[];
  /** The lines before the first record. */
  readonly headerLines: number;
}

/** Whole records of one file. Plain data, made by `splitFile`. */
export interface FileSplit {
  readonly path: string;
  /** Byte offsets, with `end` excluded. */
  readonly start: number;
  readonly end: number;
  /** The file as it was when it was split. */
  readonly fileSize: number;
  readonly modifiedMs: number;
  readonly gzip: boolean;
  readonly encoding: string;
  readonly csv?: CsvLayout;
}

export function checkSplit(split: FileSplit): void {
  if (typeof split?.path !== 'string' || typeof split.modifiedMs !== 'number') {
    throw invalid('the split', 'the spec of one partition from splitFile', split);
  }
}

export function checkUnchanged({ path, fileSize, modifiedMs }: FileSplit, now: Stats): void {
  // Copies made with scp or tar keep the time only to the second.
  const sameTime = Math.abs(now.mtimeMs - modifiedMs) < 1 || now.mtimeMs === Math.floor(modifiedMs / 1000) * 1000;
  if (now.size === fileSize && sameTime) return;
  throw new ShoalError(
    'BAD_DATA',
    `${path} changed after it was split: it had ${fileSize} bytes at ${new Date(modifiedMs).toISOString()}, and has ` +
      `${now.size} at ${now.mtime.toISOString()}. Split it again, and copy files with their times (cp -p, rsync -t)`,
  );
}

export function unreadable(path: string, cause: unknown): ShoalError {
  if (cause instanceof ShoalError) return cause;
  return new ShoalError('BAD_DATA', `Cannot read ${path}: ${messageOf(cause)}`, { cause });
}
