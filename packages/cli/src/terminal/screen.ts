/** From the second column, because tmux takes an erasure from the top left corner as one to keep in its history. */
const ERASE_BELOW = '\r\x1b[K\x1b[C\x1b[J\r';
const WRAP = { off: '\x1b[?7l', on: '\x1b[?7h' };
/** How soon the view comes back after output has pushed it away. A flood of output then costs few redraws. */
const REDRAW_MS = 40;

/**
 * Keeps a few lines that change below output that scrolls. Between draws the cursor rests at the top of the view, so
 * erasing needs no count of rows, which a resize would make wrong. No mode of the terminal stays changed.
 */
export class Screen {
  private render: ((columns: number, rows: number) => string[]) | undefined;
  private drawn = false;
  private inLine = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly terminal: NodeJS.WriteStream,
    private readonly write: (text: string) => void,
  ) {
    terminal.on('resize', () => this.draw());
    process.on('exit', () => this.clear());
  }

  show(render: (columns: number, rows: number) => string[]): void {
    this.render = render;
    this.draw();
  }

  /** Erases the view for other output. It is not redrawn while a line is unfinished, as a prompt's is. */
  beforeWrite(endsLine: boolean): void {
    this.erase();
    this.inLine = !endsLine;
    this.timer ??= setTimeout(() => this.draw(), REDRAW_MS).unref();
  }

  clear(): void {
    this.render = undefined;
    this.erase();
  }

  private erase(): void {
    if (this.drawn) this.write(ERASE_BELOW);
    this.drawn = false;
  }

  private draw(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    // A terminal that does not know its size says 0.
    const [columns, rows] = [this.terminal.columns || 80, this.terminal.rows || 24];
    const lines = this.render?.(columns, rows - 2).slice(0, Math.max(0, rows - 2)) ?? [];
    if (lines.length === 0 || this.inLine) return;
    // The first row is empty, for the ^C or the Enter that the terminal echoes.
    this.write(`${ERASE_BELOW}${WRAP.off}\n${lines.join('\n')}${WRAP.on}\x1b[${lines.length}A\r`);
    this.drawn = true;
  }
}
