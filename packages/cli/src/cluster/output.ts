import { DRIVER_SOURCE, type LogLine, MASTER_SOURCE } from '@shoal/cluster';
import { printable } from '@shoal/status';
import { type LogEntry, logAsText } from '../terminal/log-formats.ts';

const WARNING = 'shoal: ';

/** Resolves once the line is flushed, with false if the write failed. standard-streams.ts reports that failure. */
export function print(text: string, stream: NodeJS.WriteStream = process.stdout): Promise<boolean> {
  return new Promise((resolve) => stream.write(`${text}\n`, (error) => resolve(!error)));
}

/** As `shoal run` would have logged it. */
export function toLogEntry({ source, text }: LogLine): LogEntry {
  if (source === MASTER_SOURCE) return { level: 'warn', message: text };
  if (source !== DRIVER_SOURCE) return { level: 'output', message: text, source };
  // A driver's warnings come mixed with what the job prints.
  return text.startsWith(WARNING)
    ? { level: 'warn', message: text.slice(WARNING.length) }
    : { level: 'output', message: text };
}

export function formatLogLine(line: LogLine): string {
  return logAsText(toLogEntry(line)).slice(0, -1);
}

export function formatTable(rows: readonly (readonly unknown[])[]): string {
  const cells = rows.map((row) => row.map((cell) => printable(String(cell))));
  const widths = cells[0].map((_, column) => cells.reduce((most, row) => Math.max(most, row[column].length), 0));
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column]);
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

/** One field a line. */
export function formatFields(fields: object): string {
  const shown = Object.entries(fields).filter(([, value]) => value !== undefined);
  return formatTable(
    shown.map(([name, value]) => {
      if (name.endsWith('At')) return [name, new Date(value).toISOString()];
      return [name, typeof value === 'object' ? JSON.stringify(value) : value];
    }),
  );
}
