/**
 * Carries parcels in order between the driver and a rank 0 on its host. Calls run again after a loss, so they need
 * neither the replay nor the journal of the control link.
 *
 * A side that expects a prompt reply stays awake for it, and says so with an invitation: the number of parcels that it
 * has taken. If that is all there have been, the next one may come by the mailbox. All others come by the socket.
 */
import { yieldCore } from '@shoal/task';
import { type Link, type LinkHandlers, messageOf, ShoalError } from '@shoal/wire';
import { Expectation } from './expectation.ts';
import { MAX_POSTED_BYTES, type Mailbox } from './mailbox.ts';

const LOOKS_PER_TURN = 16;
const NO_INVITATION = -1;
const COUNT_MASK = 2 ** 30 - 1;
/** On the socket, an invitation is a message of its own, and shorter than any parcel. An empty one only wakes. */
const INVITATION_BYTES = 4;
const BELL = new Uint8Array(0);

export class Line {
  private readonly expectation = new Expectation();
  private sent = 0;
  private taken = 0;
  private invitation = NO_INVITATION;
  private watching = false;
  private hasInvited = false;

  /** The line owns `link` and `mailbox`. */
  constructor(
    private readonly link: Link,
    private mailbox: Mailbox | undefined,
    private readonly handlers: LinkHandlers,
  ) {
    link.receive({
      message: (bytes) => this.arrived(bytes),
      close: (reason) => {
        this.mailbox?.close();
        this.mailbox = undefined;
        handlers.close(reason);
      },
    });
  }

  send(parcel: Uint8Array): void {
    const { link, mailbox } = this;
    const note = mailbox && this.expectation.asked(performance.now()) ? this.taken : NO_INVITATION;
    const isInvited = this.invitation === this.sent;
    this.invitation = NO_INVITATION;
    this.sent = (this.sent + 1) & COUNT_MASK;
    if (mailbox && note !== NO_INVITATION) this.watch(mailbox);
    if (mailbox && isInvited && parcel.length <= MAX_POSTED_BYTES) {
      mailbox.post({ note, body: parcel });
      if (!mailbox.isWatched()) link.send([BELL]);
    } else if (note === NO_INVITATION) {
      link.send([parcel]);
    } else {
      const invitation = Buffer.allocUnsafe(INVITATION_BYTES);
      invitation.writeInt32LE(note);
      link.send([invitation, parcel]);
    }
  }

  close(): void {
    this.link.destroy();
  }

  private arrived(bytes: Uint8Array): void {
    // A letter was posted before whatever the socket brings next.
    if (this.hasInvited) this.collect();
    if (bytes.length === INVITATION_BYTES) this.invitation = (bytes as Buffer).readInt32LE();
    else if (bytes.length > 0) this.deliver(bytes);
  }

  private collect(): boolean {
    const letter = this.mailbox?.collect();
    if (!letter) return false;
    this.invitation = letter.note;
    this.deliver(letter.body);
    return true;
  }

  private deliver(parcel: Uint8Array): void {
    this.taken = (this.taken + 1) & COUNT_MASK;
    this.hasInvited = false;
    this.expectation.replied(performance.now());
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
