import { ShoalError } from '@shoal/base';
import { EXIT } from '../exit-codes.ts';
import { formatError } from '../presentation.ts';

/** Makes an action of a function that may return an exit code. What it throws is printed, and picks the code. */
export function reportingFailure(
  action: (...args: never[]) => Promise<unknown>,
): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    try {
      process.exitCode = ((await action(...(args as never[]))) as number | undefined) ?? EXIT.success;
    } catch (error) {
      process.exitCode = reportFailure(error, () => process.stderr.write(`${formatError(error)}\n`));
    }
  };
}

/** Has `report` show the error, and returns the exit code. */
export function reportFailure(error: unknown, report: () => void): number {
  // These come from the cluster, so their stacks have no frame of the user's code.
  if (error instanceof ShoalError) Object.assign(error, { stack: '', cause: undefined });
  report();
  return error instanceof ShoalError && error.code === 'INVALID_ARGUMENT' ? EXIT.usage : EXIT.failure;
}
