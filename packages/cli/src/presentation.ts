import { failureDetails, printable } from '@shoal/status';
import { describeFailure } from '@shoal/status/failure';

/** The message, then the frames that are in the user's own code, then the causes. */
export function formatError(error: unknown): string {
  const failure = describeFailure(error);
  const heading = `${failure.title}${error instanceof Error ? ':' : ''} ${failure.message}`;
  return printable([heading, ...failureDetails(failure)].join('\n'));
}
