import { dial, greet } from '@shoal/wire';
import type { EvaluatorBoot, LivenessProxyGreeting } from './protocol.ts';
import type { LongStep } from './step-marker.ts';

/** Tells the driver that an evaluator lives, and in which step, though it is too busy to say so itself. */
export async function proxyLiveness(
  { id, driver, token, livenessTimeoutMs }: EvaluatorBoot,
  step?: () => LongStep | undefined,
): Promise<void> {
  const link = await dial(driver, token, { connectTimeoutMs: livenessTimeoutMs });
  const greeting: LivenessProxyGreeting = { id, computing: true, step: step?.() };
  greet(link, greeting);
  link.end();
}
