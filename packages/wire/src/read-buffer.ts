/**
 * Node reads a socket into a new buffer each time, and ws then joins those into another. On a fast link that nearly
 * halves the rate. So a data link reads into one buffer, and gives ws only whole frames, which it parses where they lie.
 */
import type { Socket } from 'node:net';

const FIRST_BYTES = 16 * 1024;
/** A read that completes a frame takes this much more: enough for a head and the next frame's length, and cheap to move. */
const LOOKAHEAD_BYTES = 512;
const MAX_TRANSIENT_MESSAGE_BYTES = 2 ** 20;

export class ReadBuffer {
  private buffer = Buffer.allocUnsafeSlow(FIRST_BYTES);
  /** Of the frame that is not whole yet, which starts at 0. */
  private filled = 0;
  /** Where the next read goes. */
  room: Uint8Array = this.buffer;

  /** `onFrames` gets bytes that last only for the call. */
  constructor(private readonly onFrames: (frames: Buffer) => void) {}

  /** Returns false for a frame that is too long. */
  read(length: number): boolean {
    const { buffer } = this;
    const end = this.filled + length;
    let whole = 0;
    let next = frameBytes(buffer, 0, end);
    while (next <= end - whole) {
      whole += next;
      next = frameBytes(buffer, whole, end);
    }
    if (whole > 0) this.onFrames(buffer.subarray(0, whole));
    const wanted = next === UNKNOWN ? buffer.length : next + LOOKAHEAD_BYTES;
    if (wanted > MAX_TRANSIENT_MESSAGE_BYTES + 2 * LOOKAHEAD_BYTES) return false;
    if (wanted > buffer.length) this.buffer = Buffer.allocUnsafeSlow(wanted);
    if (whole < end && (whole > 0 || this.buffer !== buffer)) buffer.copy(this.buffer, 0, whole, end);
    this.filled = end - whole;
    const limit = Math.max(wanted, FIRST_BYTES);
    this.room = this.filled === 0 ? this.buffer : this.buffer.subarray(this.filled, limit);
    return true;
  }
}

const UNKNOWN = Number.POSITIVE_INFINITY;

/** The length of the WebSocket frame at `start`, with its header (RFC 6455, section 5.2). */
function frameBytes(bytes: Buffer, start: number, end: number): number {
  if (end - start < 2) return UNKNOWN;
  const mask = bytes[start + 1] & 0x80 ? 4 : 0;
  const length = bytes[start + 1] & 0x7f;
  if (length < 126) return 2 + mask + length;
  if (length === 126) return end - start < 4 ? UNKNOWN : 4 + mask + bytes.readUInt16BE(start + 2);
  return end - start < 10
    ? UNKNOWN
    : 10 + mask + bytes.readUInt32BE(start + 2) * 2 ** 32 + bytes.readUInt32BE(start + 6);
}

/**
 * Gives a socket, between two frames, the `onread` option. Node takes that only for a socket that dials, and not for
 * one that is accepted or upgraded, so this sets the fields that the option sets. Without them the socket reads as usual.
 */
export function reuseReadBuffer(socket: Socket): void {
  const symbols = Object.getOwnPropertySymbols(socket);
  const [current, callback, generator] = ['kBuffer', 'kBufferCb', 'kBufferGen'].map((name) =>
    symbols.find(({ description }) => description === name),
  );
  const handle = (socket as { _handle?: { useUserBuffer?(buffer: Uint8Array): void } })._handle;
  if (!current || !callback || !generator || !handle?.useUserBuffer) return;
  const reads = new ReadBuffer((frames) => socket.emit('data', frames));
  Object.assign(socket, {
    [current]: reads.room,
    [callback]: (length: number) => {
      if (!reads.read(length)) socket.destroy();
    },
    [generator]: () => reads.room,
  });
  handle.useUserBuffer(reads.room);
}
