import { describeFailure } from '@shoal/driver';
import { printable } from '@shoal/driver/status';

/** The message, then the frames that are in the user's own code. */
export function formatError(error: unknown): string {
  const { title, message, frames } = describeFailure(error);
  return printable([`${title}${error instanceof Error ? ':' : ''} ${message}`, ...frames].join('\n'));
}
