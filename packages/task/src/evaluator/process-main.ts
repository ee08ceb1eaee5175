import { readFileSync } from 'node:fs';
import { hideAllocatorSettings } from '@shoal/base';
import { leadProcessGroup } from './process-group.ts';
import type { EvaluatorBoot } from './protocol.ts';
import { serveDriver } from './remote.ts';
import { startLifeline } from './start-lifeline.ts';

export async function runEvaluatorProcess(): Promise<void> {
  hideAllocatorSettings();
  const boot = JSON.parse(readFileSync(0, 'utf8')) as EvaluatorBoot;
  if (boot.sharesSession) leadProcessGroup();
  await serveDriver(boot, startLifeline(boot));
}
