/**
 * A page for each of two processes in a shared file. Passing a letter through it takes a third of the time of a socket.
 *
 * A page holds whether its owner is watching, and its owner's last letter. A read may catch a letter half written, so
 * one counts only once its 64-bit seal fits.
 */
import { closeSync, constants, readSync, writeSync } from 'node:fs';
import { createSharedFile, type FileOffer, MEMORY_DIRECTORY, openSharedFile } from '@shoal/task';

const PAGE_BYTES = 4096;
/** What a page has beyond its letter: the watching flag and, in the second page, the file's own check. */
const MARGIN_BYTES = 64;
const LETTER_BYTES = PAGE_BYTES - MARGIN_BYTES;
const FILE_BYTES = PAGE_BYTES + LETTER_BYTES + 1;

// The words of a letter's head.
const SEAL_LOW = 0;
const SEAL_HIGH = 1;
const NUMBER = 2;
const NOTE = 3;
const LENGTH = 4;
const HEAD_BYTES = 20;
export const MAX_POSTED_BYTES = LETTER_BYTES - HEAD_BYTES;

export interface Letter {
  readonly note: number;
  readonly body: Uint8Array;
}

export class Mailbox {
  private readonly words = new Int32Array(LETTER_BYTES / 4);
  private readonly bytes = new Uint8Array(this.words.buffer);
  private lastPosted = 0;
  private lastCollected = 0;

  private constructor(
    private readonly fd: number,
    private readonly ownPage: number,
    private readonly otherPage: number,
  ) {}

  /** Writing the check claims this side's page, so no later write can find the file system full. */
  static create(): { mailbox: Mailbox; offer: FileOffer } | undefined {
    const file = createSharedFile(MEMORY_DIRECTORY, FILE_BYTES);
    return file && { mailbox: new Mailbox(file.fd, PAGE_BYTES, 0), offer: file.offer };
  }

  /** Undefined if the file is out of reach, or there is no room for this side's page. */
  static open(offer: FileOffer): Mailbox | undefined {
    const fd = openSharedFile(offer, FILE_BYTES, constants.O_RDWR);
    if (fd === undefined) return undefined;
    const mailbox = new Mailbox(fd, 0, PAGE_BYTES);
    try {
      mailbox.setWatching(false);
      return mailbox;
    } catch {
      mailbox.close();
      return undefined;
    }
  }

  /** Ask after posting. If the other side is not watching, it may have had its last look before the letter came. */
  isWatched(): boolean {
    readSync(this.fd, this.bytes, 0, 1, this.otherPage + LETTER_BYTES);
    return this.bytes[0] === 1;
  }

  /** After saying no, collect once more. */
  setWatching(watching: boolean): void {
    this.bytes[0] = Number(watching);
    writeSync(this.fd, this.bytes, 0, 1, this.ownPage + LETTER_BYTES);
  }

  /** The letter before it must have been collected. */
  post({ note, body }: Letter): void {
    const { words, bytes } = this;
    const count = wordsIn(body.length);
    words[count - 1] = 0;
    words[NUMBER] = ++this.lastPosted;
    words[NOTE] = note;
    words[LENGTH] = body.length;
    bytes.set(body, HEAD_BYTES);
    seal(words, count);
    writeSync(this.fd, bytes, 0, 4 * count, this.ownPage);
  }

  collect(): Letter | undefined {
    const { words, bytes } = this;
    readSync(this.fd, bytes, 0, LETTER_BYTES, this.otherPage);
    const length = words[LENGTH] >>> 0;
    if (words[NUMBER] !== ((this.lastCollected + 1) | 0) || length > MAX_POSTED_BYTES) return undefined;
    const low = words[SEAL_LOW];
    const high = words[SEAL_HIGH];
    seal(words, wordsIn(length));
    if (words[SEAL_LOW] !== low || words[SEAL_HIGH] !== high) return undefined;
    this.lastCollected++;
    const body = Buffer.allocUnsafe(length);
    body.set(bytes.subarray(HEAD_BYTES, HEAD_BYTES + length));
    return { note: words[NOTE], body };
  }

  close(): void {
    closeSync(this.fd);
  }
}

function wordsIn(bodyBytes: number): number {
  return (HEAD_BYTES + bodyBytes + 3) >> 2;
}

/** Two multiply-and-shift hashes that feed each other. Node's own take longer than the system calls they would save. */
function seal(words: Int32Array, count: number): void {
  let low = 0;
  let high = 0;
  for (let at = NUMBER; at < count; at++) {
    low = Math.imul(low ^ words[at], 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul((high + low) | 0, 0xc2b2ae35);
    high ^= high >>> 13;
    low = (low + high) | 0;
  }
  words[SEAL_LOW] = low;
  words[SEAL_HIGH] = high;
}
