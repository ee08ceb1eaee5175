import { messageOf, ShoalError, Watchdog } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import type { Link } from './link.ts';

/** What a session keeps for a peer that is away. */
export const MAX_BACKLOG_BYTES = 256 * 2 ** 20;
/** What it keeps for a peer that is connected but not reading, counting MESSAGE_OVERHEAD_BYTES for each message. */
export const MAX_UNREAD_BYTES = 2 * 2 ** 30;
export const MESSAGE_OVERHEAD_BYTES = 512;
const ACKNOWLEDGE_AFTER_MS = 20;
/** In place of a sequence number. The message is then the reason. */
const DISMISSAL = -1;

export interface SessionHandlers<In> {
  message(message: In): void;
  connection?(connected: boolean, reason?: ShoalError): void;
  /** The peer has taken messages that the session was keeping for it. */
  acknowledged?(): void;
  /** The peer wants no more links from this side. The session is closed. */
  dismissed?(reason: string): void;
}

/** All that another process needs to resume a session. */
export interface SessionState {
  readonly sent: number;
  readonly received: number;
  /** By sequence number, in order. The last is `sent`. */
  readonly unacknowledged: ReadonlyMap<number, Uint8Array>;
}

/** A sequence number of 0 marks a bare acknowledgement, which is also the heartbeat. */
type Envelope<Message> = [sequence: number, acknowledged: number, message?: Message];

/** Delivers each message once and in order, over whichever link is attached. What a lost link dropped is replayed. */
export class Session<In, Out> {
  private link: Link | undefined;
  /** By sequence number. Taking from the front of a long array would move all the rest each time. */
  private readonly unacknowledged = new Map<number, Uint8Array>();
  private unacknowledgedBytes = 0;
  private sent = 0;
  private received = 0;
  private acknowledgement: NodeJS.Timeout | undefined;
  private heartbeat: NodeJS.Timeout | undefined;
  private watchdog: Watchdog | undefined;
  private closed = false;

  constructor(private readonly handlers: SessionHandlers<In>) {}

  get connected(): boolean {
    return this.link !== undefined;
  }

  get state(): SessionState {
    return { sent: this.sent, received: this.received, unacknowledged: this.unacknowledged };
  }

  /** For a session that has not been used yet. */
  resume({ sent, received, unacknowledged }: SessionState): void {
    this.sent = sent - unacknowledged.size;
    this.received = received;
    for (const bytes of unacknowledged.values()) this.keep(bytes);
  }

  attach(link: Link): void {
    if (this.closed) {
      link.destroy();
      return;
    }
    const replaced = this.link;
    this.link = link;
    replaced?.destroy();
    if (this.unacknowledged.size > 0) link.send([...this.unacknowledged.values()]);
    if (!replaced) this.handlers.connection?.(true);
    link.receive({
      message: (bytes) => this.arrived(link, bytes),
      close: (reason) => {
        if (this.link !== link) return;
        this.link = undefined;
        this.handlers.connection?.(false, reason);
      },
    });
  }

  /** `limited` refuses the message when too much is already waiting for the peer. */
  send(message: Out, limited = false): void {
    if (this.closed) return;
    const bytes = encode([this.sent + 1, this.received, message]);
    if (limited) this.requireRoom(bytes.length);
    this.keep(bytes);
    this.link?.send([bytes]);
  }

  /** Sends heartbeats, and calls `onSilence` if the peer sends nothing for `timeoutMs`. Both sides must call it. */
  watch(timeoutMs: number, onSilence: () => void): void {
    this.beat(timeoutMs);
    this.watchdog = new Watchdog(timeoutMs, onSilence);
  }

  /** Sends heartbeats for a peer whose liveness timeout is `timeoutMs`. */
  beat(timeoutMs: number): void {
    this.heartbeat ??= setInterval(() => this.acknowledge(), Watchdog.beatIntervalMs(timeoutMs));
  }

  /** Closes the session, and tells the peer not to dial again. */
  dismiss(reason: string): void {
    this.link?.send([encode([DISMISSAL, 0, reason])]);
    this.close();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.acknowledgement);
    clearInterval(this.heartbeat);
    this.watchdog?.stop();
    this.unacknowledged.clear();
    const { link } = this;
    this.link = undefined;
    link?.end();
  }

  private requireRoom(length: number): void {
    const bytes = this.unacknowledgedBytes + length;
    if (!this.link && bytes > MAX_BACKLOG_BYTES) {
      throw new ShoalError('LIMIT_EXCEEDED', 'the other side is away, and 256 MiB of messages already wait for it');
    }
    if (bytes + this.unacknowledged.size * MESSAGE_OVERHEAD_BYTES > MAX_UNREAD_BYTES) {
      const advice = 'send less, or await between messages so that they can leave';
      throw new ShoalError('LIMIT_EXCEEDED', `2 GiB of messages already wait for the other side: ${advice}`);
    }
  }

  private keep(bytes: Uint8Array): void {
    this.unacknowledged.set(++this.sent, bytes);
    this.unacknowledgedBytes += bytes.length;
  }

  private release(acknowledged: number): void {
    const { unacknowledged, sent } = this;
    const first = sent - unacknowledged.size + 1;
    const last = Math.min(acknowledged, sent);
    for (let sequence = first; sequence <= last; sequence++) {
      this.unacknowledgedBytes -= (unacknowledged.get(sequence) as Uint8Array).length;
      unacknowledged.delete(sequence);
    }
    if (first <= last) this.handlers.acknowledged?.();
  }

  private arrived(link: Link, bytes: Uint8Array): void {
    if (this.link !== link) return;
    const envelope = decodeOrDrop(link, bytes, isEnvelope<In>);
    if (!envelope) return;
    const [sequence, acknowledged, message] = envelope;
    if (sequence === DISMISSAL) {
      this.close();
      this.handlers.dismissed?.(String(message));
      return;
    }
    this.watchdog?.feed();
    this.release(acknowledged);
    if (sequence === 0) return;
    this.acknowledgement ??= setTimeout(() => this.acknowledge(), ACKNOWLEDGE_AFTER_MS).unref();
    if (sequence <= this.received) return;
    this.received = sequence;
    this.handlers.message(message as In);
  }

  private acknowledge(): void {
    clearTimeout(this.acknowledgement);
    this.acknowledgement = undefined;
    this.link?.send([encode([0, this.received])]);
  }
}

function isEnvelope<Message>(value: unknown): value is Envelope<Message> {
  return Array.isArray(value) && Number.isSafeInteger(value[0]) && Number.isSafeInteger(value[1]);
}

/** A message that is not what `isExpected` wants costs its sender the link, and nothing else. */
function decodeOrDrop<T>(link: Link, bytes: Uint8Array, isExpected: (value: unknown) => value is T): T | undefined {
  let problem = 'it is not part of the protocol';
  try {
    const value = decode(bytes);
    if (isExpected(value)) return value;
  } catch (error) {
    problem = messageOf(error);
  }
  link.destroy(new ShoalError('BAD_FRAME', `received a bad frame: ${problem}`));
  return undefined;
}

/** Turns away a caller whose session is unknown or over. Protocol 1 reads it too, so its bytes must never change. */
export function dismiss(link: Link, reason: string): void {
  link.receive({ message() {}, close() {} });
  link.send([encode([DISMISSAL, 0, reason])]);
  link.end();
}

/** The first message on a link says who is calling. */
export function greet<Greeting extends { id: string }>(link: Link, greeting: Greeting): void {
  link.send([encode(greeting)]);
}

/** `onGreeting` must take the link over at once, by `receive` or `attach`, or destroy it. */
export function awaitGreeting<Greeting extends { id: string }>(
  link: Link,
  onGreeting: (greeting: Greeting) => void,
  onClose: (reason: ShoalError) => void = () => {},
): void {
  const isGreeting = (value: unknown): value is Greeting => typeof (value as Greeting | null)?.id === 'string';
  link.receive({
    message(bytes): void {
      const greeting = decodeOrDrop(link, bytes, isGreeting);
      if (greeting) onGreeting(greeting);
    },
    close: onClose,
  });
}
