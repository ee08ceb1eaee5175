/**
 * A bundle is gzipped: a line of JSON that lists paths and sizes, and then the contents. Format 1 was one JSON array, with
 * the contents in base64. Neither can describe a link, a device or an owner.
 */
import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { messageOf, ShoalError } from '@shoal/base';

export const BUNDLE_LIMITS = {
  /** As sent and stored. */
  bytes: 64 * 2 ** 20,
  unpackedBytes: 192 * 2 ** 20,
  files: 10_000,
} as const;

/** A job's code and dependencies in one file. */
export interface Bundle {
  /** The SHA-256 of `bytes`, in hex. */
  readonly id: string;
  readonly bytes: Uint8Array;
}

export interface BundledFile {
  readonly path: string;
  readonly content: Buffer;
  readonly executable?: boolean;
}

type Row<Content> = [path: string, content: Content, executable: boolean];

/** Format 1's base64 adds a third, and the rest is room for paths. */
const INFLATED_BYTES = BUNDLE_LIMITS.unpackedBytes * 1.5;

/** Each chunk is a trip to the thread pool. */
const ZLIB_CHUNK_BYTES = 2 ** 20;

export function isBundleId(id: unknown): id is string {
  return typeof id === 'string' && /^[0-9a-f]{64}$/.test(id);
}

export function idOf(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export function checkBundleLimit(limit: keyof typeof BUNDLE_LIMITS, amount: number): void {
  if (amount <= BUNDLE_LIMITS[limit]) return;
  const unit = limit === 'unpackedBytes' ? 'bytes once unpacked' : limit;
  const advice = 'keep large data where the hosts can read it';
  throw new ShoalError('LIMIT_EXCEEDED', `a bundle may have ${BUNDLE_LIMITS[limit]} ${unit}, not ${amount}: ${advice}`);
}

export function serialize(files: readonly BundledFile[]): Buffer {
  const rows = files.map((file): Row<number> => [file.path, file.content.length, file.executable === true]);
  return Buffer.concat([Buffer.from(`${JSON.stringify({ files: rows })}\n`), ...files.map(({ content }) => content)]);
}

export async function pack(files: readonly BundledFile[]): Promise<Bundle> {
  checkContents(files);
  const bytes = await promisify(gzip)(serialize(files), { level: 1, chunkSize: ZLIB_CHUNK_BYTES });
  checkBundleLimit('bytes', bytes.length);
  return { id: idOf(bytes), bytes };
}

/** Every path that comes back stays inside the folder that it is joined to. */
export async function readArchive(bytes: Uint8Array): Promise<BundledFile[]> {
  try {
    const inflated = await promisify(gunzip)(bytes, { maxOutputLength: INFLATED_BYTES, chunkSize: ZLIB_CHUNK_BYTES });
    const files = inflated.toString('latin1', 0, 1) === '[' ? parseFormat1(inflated) : parse(inflated);
    for (const { path } of files) {
      if (path.split('/').some((name) => /^\.{0,2}$|\0/.test(name)))
        throw new Error(`bad path ${JSON.stringify(path)}`);
    }
    checkContents(files);
    return files;
  } catch (cause) {
    throw new ShoalError('BAD_JOB', `this is not a usable bundle: ${messageOf(cause)}`, { cause });
  }
}

function parse(bytes: Buffer): BundledFile[] {
  let end = bytes.indexOf('\n') + 1;
  const { files }: { files: Row<number>[] } = JSON.parse(bytes.toString('utf8', 0, end));
  checkBundleLimit('files', files.length);
  return files.map(([path, size, executable]) => {
    if (!Number.isInteger(size) || size < 0 || end + size > bytes.length) throw new Error(`${path} has no content`);
    end += size;
    return { path, content: bytes.subarray(end - size, end), executable };
  });
}

function parseFormat1(bytes: Buffer): BundledFile[] {
  const rows: Row<string>[] = JSON.parse(String(bytes));
  checkBundleLimit('files', rows.length);
  return rows.map(([path, base64, executable]) => {
    if (typeof base64 !== 'string') throw new Error(`${path} has no content`);
    return { path, content: Buffer.from(base64, 'base64'), executable };
  });
}

function checkContents(files: readonly BundledFile[]): void {
  checkBundleLimit('files', files.length);
  const bytes = files.reduce((sum, file) => sum + file.content.length, 0);
  checkBundleLimit('unpackedBytes', bytes);
}
