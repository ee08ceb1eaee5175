import type { Link } from '@shoal/wire';
import { copyBytes } from '../values/copy-bytes.ts';
import type { FrameHead } from './frame.ts';
import { HEAD_BYTES, INLINE, writeHead } from './frame-format.ts';

/** Larger than any frame whose bytes are inline. */
const SLAB_BYTES = 32 * 1024;
const NEXT_MICROTASK = Promise.resolve();

/** Joins the frames of one synchronous run into one write, which goes out before any waiting task resumes. */
export class FrameBatch {
  private slab = new Uint8Array(0);
  private view = new DataView(this.slab.buffer);
  private start = 0;
  private end = 0;
  private scheduled = false;
  private writesToHearFrom = 0;

  /** `onWritten` is told when the link has worked off a backlog, or has finished with bytes that followed. */
  constructor(
    private readonly link: Link,
    private readonly onWritten: () => void,
  ) {}

  /** Whether `onWritten` is due. */
  get writing(): boolean {
    return this.writesToHearFrom > 0;
  }

  add(head: FrameHead, carrier: number, bytes: Uint8Array): void {
    const size = carrier === INLINE ? HEAD_BYTES + bytes.length : HEAD_BYTES;
    // Every slab that is dropped brings the next full collection nearer.
    if (this.start === this.end && this.link.backlog === 0) this.start = this.end = 0;
    if (this.end + size > this.slab.length) {
      // The link may still be reading the old slab.
      this.flush();
      this.slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
      this.view = new DataView(this.slab.buffer);
      this.start = this.end = 0;
    }
    writeHead(this.view, this.end, head, carrier, bytes.length);
    if (carrier === INLINE) copyBytes(this.slab, this.end + HEAD_BYTES, bytes);
    this.end += size;
    if (this.scheduled) return;
    this.scheduled = true;
    NEXT_MICROTASK.then(this.flushScheduled);
  }

  /** `release` is called once the link has finished with `following`. */
  flush(following?: Uint8Array, release?: () => void): void {
    if (this.start === this.end) return;
    const frames = this.slab.subarray(this.start, this.end);
    this.start = this.end;
    const listen = following !== undefined || this.link.backlog > 0;
    if (listen) this.writesToHearFrom++;
    const released = (): void => {
      release?.();
      this.writesToHearFrom--;
      this.onWritten();
    };
    this.link.send(following ? [frames, following] : [frames], listen ? released : undefined);
  }

  private readonly flushScheduled = (): void => {
    this.scheduled = false;
    this.flush();
  };
}
