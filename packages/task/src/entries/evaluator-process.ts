import { readFileSync } from 'node:fs';
import { hideAllocatorSettings } from '@shoal/base';
import type { EvaluatorBoot } from '../evaluator/protocol.ts';
import { serveDriver } from '../evaluator/remote.ts';
import { startLifeline } from '../evaluator/start-lifeline.ts';

hideAllocatorSettings();
const boot = JSON.parse(readFileSync(0, 'utf8')) as EvaluatorBoot;
await serveDriver(boot, startLifeline(boot));
