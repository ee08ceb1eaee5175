/** Rank 0 offers a line in a message to the driver, which dials it. */
import type { FileOffer } from '@shoal/task';
import { createToken, dial, listen, newSocketPath } from '@shoal/wire';
import { Line, type LineHandlers } from './line.ts';
import { Mailbox } from './mailbox.ts';

export interface LineOffer {
  readonly path: string;
  readonly token: string;
  readonly mailbox: FileOffer | undefined;
}

export interface OfferedLine {
  readonly offer: LineOffer;
  /** Set once the driver has dialled. */
  line: Line | undefined;
  close(): void;
}

/** Undefined if this process has no socket to listen on. */
export async function offerLine(handlers: LineHandlers): Promise<OfferedLine | undefined> {
  const path = newSocketPath();
  if (!path) return undefined;
  const token = createToken();
  const listener = await listen({ path }, token, (link) => {
    if (offered.line) link.destroy();
    else offered.line = new Line(link, created?.mailbox, handlers);
  }).catch(() => undefined);
  if (!listener) return undefined;
  const created = Mailbox.create();
  const offered: OfferedLine = {
    offer: { path, token, mailbox: created?.offer },
    line: undefined,
    close(): void {
      (offered.line ?? created?.mailbox)?.close();
      listener.close();
    },
  };
  return offered;
}

/** Undefined if the socket is out of reach, as it is from another container. */
export async function takeLine(
  offer: LineOffer,
  handlers: LineHandlers,
  signal: AbortSignal,
): Promise<Line | undefined> {
  const link = await dial({ path: offer.path }, offer.token, { signal }).catch(() => undefined);
  return link && new Line(link, offer.mailbox && Mailbox.open(offer.mailbox), handlers);
}
