import { randomBytes } from 'node:crypto';

/** Random, so that a master that has lost its state never takes an old job's id for a new one's. */
export function newJobId(): string {
  return randomBytes(6).toString('hex');
}

/** A job's processes are its evaluators and its drivers: `driver-1`, and one more for each restart. */
export function isDriverId(processId: string): boolean {
  return processId.startsWith('driver');
}
