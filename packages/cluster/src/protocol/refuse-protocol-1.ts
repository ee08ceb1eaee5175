import type { ShoalError } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import { dismiss, type Link } from '@shoal/wire';

type Envelope = [sequence: number, acknowledged: number, calls?: [number: number][]];

/**
 * A worker or client of protocol 1 checks no number and redials after any refusal, but it does show the error of a
 * call. So each of its calls is answered with `error`. The messages are that protocol's, and must never change.
 */
export function refuseProtocol1(link: Link, identity: string, error: ShoalError, leading: boolean): void {
  if (identity.startsWith('job/')) {
    dismiss(link, error.message);
    return;
  }
  // A standby leaves it free to find a leader of its own version.
  link.send([encode({ id: leading ? 'leader' : 'standby' })]);
  const record = { name: error.name, message: error.message, properties: { code: error.code } };
  let sent = 0;
  link.receive({
    message(bytes): void {
      try {
        const [sequence, , calls = []] = decode(bytes) as Envelope;
        const replies = calls.map(([number]) => ({ type: 'reply', number, error: record }));
        if (replies.length > 0) link.send([encode([++sent, sequence, replies])]);
      } catch {
        link.destroy();
      }
    },
    close() {},
  });
  if (!leading) link.end();
}
