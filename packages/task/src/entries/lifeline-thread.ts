import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { holdLifeline, type LifelineBoot } from '../evaluator/lifeline.ts';
import { relayMoves } from '../evaluator/move-relay.ts';
import type { DriverMove, EvaluatorBoot } from '../evaluator/protocol.ts';

const boot = workerData as EvaluatorBoot & LifelineBoot;
const relay = boot.attempt === undefined ? undefined : relayMoves(boot, parentPort as MessagePort);
holdLifeline(boot, (command) => relay?.((command as { move: DriverMove }).move));
