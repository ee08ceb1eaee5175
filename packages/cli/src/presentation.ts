import { printable } from '@shoal/status';
import { describeFailure } from '@shoal/status/failure';

/** The message, then the frames that are in the user's own code. */
export function formatError(error: unknown): string {
  const { title, message, frames } = describeFailure(error);
  return printable([`${title}${error instanceof Error ? ':' : ''} ${message}`, ...frames].join('\n'));
}
