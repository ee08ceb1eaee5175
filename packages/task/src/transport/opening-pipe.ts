import { FrameHead, NO_BYTES } from './frame.ts';
import { Pipe } from './pipe.ts';

/** Stands in for a pipe while its link is dialled, and until it is known whether the two ends can share memory. */
export class OpeningPipe extends Pipe {
  readonly segmentBytes = 0;
  private readonly credits: FrameHead[] = [];

  accepts(): boolean {
    return false;
  }

  write(head: FrameHead): void {
    if (this.successor) this.successor.write(head, NO_BYTES, false);
    else this.credits.push(Object.assign(new FrameHead(), head));
  }

  override delivered(): Promise<undefined> {
    return this.successor?.delivered() ?? super.delivered();
  }

  handOverTo(pipe: Pipe): void {
    this.successor = pipe;
    for (const head of this.credits.splice(0)) pipe.write(head, NO_BYTES, false);
    this.resumeWriters();
  }

  close(): void {}
}
