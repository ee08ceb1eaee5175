import { ShoalError } from '@shoal/base';
import { EXIT } from './exit-codes.ts';

/** Has `report` show the error, and returns the exit code. */
export function reportFailure(error: unknown, report: () => void): number {
  // These come from the cluster, so their stacks have no frame of the user's code.
  if (error instanceof ShoalError) Object.assign(error, { stack: '', cause: undefined });
  report();
  return error instanceof ShoalError && error.code === 'INVALID_ARGUMENT' ? EXIT.usage : EXIT.failure;
}
