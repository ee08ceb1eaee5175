import { checkDuration, checkInteger, invalid } from '@shoal/base';

/** The sizes and times that steer the data plane. All evaluators of a job use the same. */
export interface Tuning {
  /** How far a sender may run ahead of a receiver, per group, operator and pair. */
  readonly windowBytes: number;
  /** An upper bound on every pipe's own segment size. A multiple of 8. */
  readonly segmentBytes: number;
  /** Within a host, arrays are reduced in shares, or take a ring or a chain, from this many bytes per member. */
  readonly localPipelineBytes: number;
  /** The same for groups that span hosts, where bandwidth is dearer. */
  readonly networkPipelineBytes: number;
  /** How long a send tries to finish before it resolves anyway and goes on in the background. */
  readonly sendGraceMs: number;
  /** How long a call may poll for a member of its host, with nothing moving, before it sleeps. 0 never polls. */
  readonly spinMs: number;
  /** With false, the members of a host talk over WebSockets too. */
  readonly sharedMemory: boolean;
}

export const DEFAULT_TUNING: Tuning = {
  windowBytes: 2 * 2 ** 20,
  segmentBytes: 256 * 1024,
  localPipelineBytes: 48 * 1024,
  networkPipelineBytes: 16 * 1024,
  sendGraceMs: 50,
  spinMs: 2,
  sharedMemory: true,
};

export function checkTuning({ sharedMemory, spinMs, ...wholeNumbers }: Tuning): void {
  if (typeof sharedMemory !== 'boolean') throw invalid('tuning.sharedMemory', 'true or false', sharedMemory);
  checkDuration('tuning.spinMs', spinMs ?? null);
  for (const [name, value] of Object.entries(wholeNumbers)) checkInteger(`tuning.${name}`, value, 0);
  const { segmentBytes } = wholeNumbers;
  if (segmentBytes === 0 || segmentBytes % 8 !== 0 || segmentBytes > DEFAULT_TUNING.segmentBytes) {
    throw invalid('tuning.segmentBytes', `a multiple of 8 up to ${DEFAULT_TUNING.segmentBytes}`, segmentBytes);
  }
}
