/** How far an agent's output may run ahead of what the driver has printed. Beyond it, tasks wait as they print. */
export const OUTPUT_WINDOW = 4 * 2 ** 20;
/** The driver tells an agent each time it has printed this much. */
export const OUTPUT_RECEIPT = OUTPUT_WINDOW / 4;

/** Even an empty line takes memory on its way. */
export function costOfLine(line: string): number {
  return line.length + 128;
}
