/**
 * Carries parcels in order between the driver and a rank 0 on its host. Calls run again after a loss, so they need
 * neither the replay nor the journal of the control link.
 *
 * A side that expects a prompt reply stays awake for it, and says so with an invitation: the number of parcels that it
 * has taken. If that is all there have been, the next one may come by the mailbox. All others come by the socket.
 */

import { messageOf, ShoalError } from '@shoal/base';
import { yieldCore } from '@shoal/task';
import { type Link, MAX_UNREAD_BYTES } from '@shoal/wire';
import { type Parcel, piecesOf } from '../parcel.ts';
import { Expectation } from './expectation.ts';
import { MAX_POSTED_BYTES, type Mailbox } from './mailbox.ts';
import { Promptness } from './promptness.ts';

const LOOKS_PER_TURN = 16;
const NO_INVITATION = -1;
const COUNT_MASK = 2 ** 30 - 1;
/**
 * On the socket, a preface may go before a parcel: an invitation and the number of pieces, each an int32. No parcel is
 * that short. An empty message only wakes, and a single byte says whether its sender is prompt from now on.
 */
const PREFACE_BYTES = 8;
const BELL = new Uint8Array(0);

export interface LineHandlers {
  message(parcel: Parcel): void;
  close(reason: ShoalError): void;
}

export class Line {
  private readonly expectation = new Expectation();
  private readonly promptness = new Promptness();
  private sent = 0;
  private taken = 0;
  private invitation = NO_INVITATION;
  private watching = false;
  private hasInvited = false;
  private pieces: Uint8Array[] = [];
  private piecesDue = 1;

  /** The line owns `link` and `mailbox`. */
  constructor(
    private readonly link: Link,
    private mailbox: Mailbox | undefined,
    private readonly handlers: LineHandlers,
  ) {
    link.receive({
      message: (bytes) => this.arrived(bytes as Buffer),
      close: (reason) => {
        this.mailbox?.close();
        this.mailbox = undefined;
        handlers.close(reason);
      },
    });
  }

  send(parcel: Parcel): void {
    const { link, mailbox } = this;
    if (link.backlog > 0) requireRoom(link.backlog, parcel);
    const now = performance.now();
    const { promptness } = this;
    if (promptness.replied(now, fitsMailbox(parcel))) link.send([Uint8Array.of(Number(promptness.isPrompt))]);
    const note = mailbox && this.expectation.asked(now) ? this.taken : NO_INVITATION;
    const isInvited = this.invitation === this.sent;
    this.invitation = NO_INVITATION;
    this.sent = (this.sent + 1) & COUNT_MASK;
    if (mailbox && note !== NO_INVITATION) this.watch(mailbox);
    if (mailbox && isInvited && fitsMailbox(parcel)) {
      mailbox.post({ note, body: parcel });
      if (!mailbox.isWatched()) link.send([BELL]);
    } else if (note === NO_INVITATION && !Array.isArray(parcel)) {
      link.send([parcel]);
    } else {
      const pieces = piecesOf(parcel);
      const preface = Buffer.allocUnsafe(PREFACE_BYTES);
      preface.writeInt32LE(note, 0);
      preface.writeInt32LE(pieces.length, 4);
      link.send([preface, ...pieces]);
    }
  }

  close(): void {
    this.link.destroy();
  }

  private arrived(bytes: Buffer): void {
    // A letter was posted before whatever the socket brings next.
    if (this.hasInvited) this.collect();
    if (bytes.length === 1) {
      this.expectation.peerIsPrompt = bytes[0] === 1;
    } else if (bytes.length === PREFACE_BYTES) {
      this.invitation = bytes.readInt32LE(0);
      this.piecesDue = bytes.readInt32LE(4);
    } else if (bytes.length > 0 && this.pieces.push(bytes) === this.piecesDue) {
      const { pieces } = this;
      this.pieces = [];
      this.piecesDue = 1;
      this.deliver(pieces.length === 1 ? bytes : pieces);
    }
  }

  private collect(): boolean {
    const letter = this.mailbox?.collect();
    if (!letter) return false;
    this.invitation = letter.note;
    this.deliver(letter.body);
    return true;
  }

  private deliver(parcel: Parcel): void {
    this.taken = (this.taken + 1) & COUNT_MASK;
    this.hasInvited = false;
    const now = performance.now();
    this.expectation.replied(now);
    this.promptness.asked(now);
    try {
      this.handlers.message(parcel);
    } catch (cause) {
      this.link.destroy(new ShoalError('BAD_FRAME', messageOf(cause), { cause }));
    }
  }

  private watch(mailbox: Mailbox): void {
    this.hasInvited = true;
    if (this.watching) return;
    this.watching = true;
    mailbox.setWatching(true);
    setImmediate(this.turn);
  }

  /** After a letter the watch lasts for one more turn, by which time there is often another reply to expect. */
  private readonly turn = (): void => {
    const { mailbox } = this;
    if (!mailbox) return;
    if (!this.expectation.isWorthWatching(performance.now())) {
      this.watching = false;
      mailbox.setWatching(false);
      this.collect();
      return;
    }
    setImmediate(this.turn);
    for (let looks = 0; looks < LOOKS_PER_TURN && !this.collect(); looks++) yieldCore();
  };
}

function fitsMailbox(parcel: Parcel): parcel is Uint8Array {
  return !Array.isArray(parcel) && parcel.length <= MAX_POSTED_BYTES;
}

function requireRoom(backlog: number, parcel: Parcel): void {
  if (piecesOf(parcel).reduce((sum, { length }) => sum + length, backlog) <= MAX_UNREAD_BYTES) return;
  throw new ShoalError(
    'LIMIT_EXCEEDED',
    '2 GiB of queries or results already wait for the other side: make fewer calls at once',
  );
}
