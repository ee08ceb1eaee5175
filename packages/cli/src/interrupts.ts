import { dashboardChannel } from './dashboard/channel.ts';
import { EXIT } from './exit-codes.ts';
import { onBrokenPipe } from './standard-streams.ts';

/** The first signal closes the job. A second ends this process at once, and the evaluators with it. */
export function onInterrupt(interrupt: (exitCode: number) => void): void {
  let signalled = false;
  // Ctrl-C of a pipeline also ends the reader, and keeps its own exit code.
  onBrokenPipe(() => signalled || interrupt(EXIT.brokenPipe));
  const signalOnce = (exitCode: number): void => {
    if (signalled) return;
    signalled = true;
    interrupt(exitCode);
  };
  dashboardChannel()?.onInterrupt(signalOnce);
  for (const [signal, exitCode] of [
    ['SIGINT', EXIT.interrupted],
    ['SIGTERM', EXIT.terminated],
  ] as const) {
    process.once(signal, () => {
      process.once(signal, () => process.exit(exitCode));
      signalOnce(exitCode);
    });
  }
}

/** From now on, the first interrupt aborts the signal. Its reason is the exit code. */
export function abortOnInterrupt(): AbortSignal {
  const controller = new AbortController();
  onInterrupt((exitCode) => controller.abort(exitCode));
  return controller.signal;
}
