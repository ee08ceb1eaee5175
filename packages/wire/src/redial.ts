import { setTimeout as sleep } from 'node:timers/promises';
import type { ShoalError } from './errors.ts';
import type { Link } from './link.ts';

export interface RedialOptions {
  readonly connect: () => Promise<Link>;
  readonly giveUpAfterMs: number;
  /** True for a failure that trying again cannot mend. */
  readonly isFinal?: (error: ShoalError) => boolean;
}

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 200;

/** Dials until it has a link again, or rejects with the last failure. */
export async function redial({ connect, giveUpAfterMs, isFinal }: RedialOptions): Promise<Link> {
  const deadline = performance.now() + giveUpAfterMs;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    await sleep(pauseMs);
    const startedInTime = performance.now() < deadline;
    try {
      return await connect();
    } catch (error) {
      if (!startedInTime || isFinal?.(error as ShoalError)) throw error;
    }
  }
}
