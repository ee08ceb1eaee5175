import { type ErrorCode, ShoalError } from '@shoal/base';

const LOSSES: readonly ErrorCode[] = [
  'EVALUATOR_FAILED',
  'TASK_CLOSED',
  'MEMBER_FAILED',
  'GROUP_BROKEN',
  'GROUP_ENDED',
];

/** Whether a new group, with new evaluators if need be, could get past the error. */
export function isLoss(error: unknown): boolean {
  return LOSSES.includes((error as ShoalError).code);
}

export function retriesExhausted(what: string, losses: number, cause: Error): ShoalError {
  const when = losses === 1 ? 'a loss' : `${losses} losses in a row`;
  return new ShoalError('EVALUATOR_FAILED', `gave up ${what} after ${when}: ${cause.message}`, { cause });
}
