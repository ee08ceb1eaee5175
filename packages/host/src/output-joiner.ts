import { tryCall } from '@shoal/base';
import type { OutputPiece } from '@shoal/task';

/** Puts the lines that the threads of one process print together again. */
export class OutputJoiner {
  private readonly unfinished = new Map<number, { readonly label: string; readonly text: string }>();

  /** `name` labels what cannot be read as a piece. */
  constructor(
    private readonly name: string,
    private readonly output: (label: string, line: string) => void,
  ) {}

  add(json: string): void {
    // A process that is killed in mid-write leaves half a piece.
    const [label, rest, thread, endsLine] = tryCall<OutputPiece>(() => JSON.parse(json)) ?? [this.name, json, -1, true];
    const text = (this.unfinished.get(thread)?.text ?? '') + rest;
    if (!endsLine) {
      this.unfinished.set(thread, { label, text });
      return;
    }
    this.unfinished.delete(thread);
    this.output(label, text);
  }

  /** Passes on the lines whose threads were killed before they had finished them. */
  end(): void {
    for (const { label, text } of this.unfinished.values()) this.output(label, text);
    this.unfinished.clear();
  }
}
