import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { holdLifeline, type LifelineBoot } from '../evaluator/lifeline.ts';
import { relayNotices } from '../evaluator/notice-relay.ts';
import type { AgentNotice, EvaluatorBoot } from '../evaluator/protocol.ts';

const boot = workerData as EvaluatorBoot & LifelineBoot;
const relay = relayNotices(boot, parentPort as MessagePort);
holdLifeline(boot, (notice) => relay(notice as AgentNotice));
