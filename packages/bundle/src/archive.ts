/** A bundle is gzipped JSON that lists paths and contents. It has no way to describe a link, a device or an owner. */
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

type Row = [path: string, base64: string, executable: boolean];

/** Base64 adds a third, and the rest is room for paths. */
const JSON_BYTES = BUNDLE_LIMITS.unpackedBytes * 1.5;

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

export async function pack(files: readonly BundledFile[]): Promise<Bundle> {
  checkContents(files);
  const rows = files.map((file): Row => [file.path, file.content.toString('base64'), file.executable === true]);
  const bytes = await promisify(gzip)(JSON.stringify(rows), { level: 1 });
  checkBundleLimit('bytes', bytes.length);
  return { id: idOf(bytes), bytes };
}

/** Every path that comes back stays inside the folder that it is joined to. */
export async function readArchive(bytes: Uint8Array): Promise<BundledFile[]> {
  try {
    const rows: Row[] = JSON.parse(String(await promisify(gunzip)(bytes, { maxOutputLength: JSON_BYTES })));
    checkBundleLimit('files', rows.length);
    const files = rows.map(([path, base64, executable]) => {
      if (path.split('/').some((name) => /^\.{0,2}$|\0/.test(name)))
        throw new Error(`bad path ${JSON.stringify(path)}`);
      if (typeof base64 !== 'string') throw new Error(`${path} has no content`);
      return { path, content: Buffer.from(base64, 'base64'), executable };
    });
    checkContents(files);
    return files;
  } catch (cause) {
    throw new ShoalError('BAD_JOB', `this is not a usable bundle: ${messageOf(cause)}`, { cause });
  }
}

function checkContents(files: readonly BundledFile[]): void {
  checkBundleLimit('files', files.length);
  const bytes = files.reduce((sum, file) => sum + file.content.length, 0);
  checkBundleLimit('unpackedBytes', bytes);
}
