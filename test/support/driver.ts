import { type ShoalError, startDriver } from 'shoal';
import { onTestFinished } from 'vitest';

/** A driver that closes with the test, and whose log the test can read. */
export async function testDriver(options: Parameters<typeof startDriver>[0] = {}) {
  const log: string[] = [];
  const logger = { info: (line: string) => log.push(line), warn: (line: string) => log.push(line) };
  const driver = await startDriver({ logger, ...options });
  onTestFinished(() => driver.close());
  return Object.assign(driver, { log });
}

/** What `work` rejects with or throws. */
export async function failureOf(work: Promise<unknown> | (() => unknown)): Promise<ShoalError> {
  try {
    await (typeof work === 'function' ? work() : work);
  } catch (error) {
    return error as ShoalError;
  }
  throw new Error('expected a failure');
}
