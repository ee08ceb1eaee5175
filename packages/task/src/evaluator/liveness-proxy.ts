import { dial, greet } from '@shoal/wire';
import type { EvaluatorBoot, LivenessProxyGreeting } from './protocol.ts';

/** Tells a new driver that an evaluator lives, though it is too busy to say so itself. */
export async function proxyLiveness({ id, driver, token, livenessTimeoutMs }: EvaluatorBoot): Promise<void> {
  const link = await dial(driver, token, { connectTimeoutMs: livenessTimeoutMs });
  const greeting: LivenessProxyGreeting = { id, computing: true };
  greet(link, greeting);
  link.end();
}
