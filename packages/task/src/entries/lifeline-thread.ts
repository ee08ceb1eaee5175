import { workerData } from 'node:worker_threads';
import { holdLifeline } from '../evaluator/lifeline.ts';

holdLifeline(workerData as number);
