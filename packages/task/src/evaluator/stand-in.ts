import { dial, greet } from '@shoal/wire';
import type { EvaluatorBoot, StandIn } from './protocol.ts';

/** Tells a new driver that an evaluator lives, though it is too busy to say so itself. */
export async function standIn({ id, driver, token, livenessTimeoutMs }: EvaluatorBoot): Promise<void> {
  const link = await dial(driver, token, { connectTimeoutMs: livenessTimeoutMs });
  const greeting: StandIn = { id, computing: true };
  greet(link, greeting);
  link.end();
}
