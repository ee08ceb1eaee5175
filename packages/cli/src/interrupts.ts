import { EXIT } from './exit-codes.ts';

/** The first signal closes the job. A second ends this process at once, and the evaluators with it. */
export function onInterrupt(interrupt: (exitCode: number) => void): void {
  for (const [signal, exitCode] of [
    ['SIGINT', EXIT.interrupted],
    ['SIGTERM', EXIT.terminated],
  ] as const) {
    process.once(signal, () => {
      process.once(signal, () => process.exit(exitCode));
      interrupt(exitCode);
    });
  }
}
