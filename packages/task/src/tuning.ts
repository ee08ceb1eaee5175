/** The sizes and times that steer the data plane. All evaluators of a job use the same. */
export interface Tuning {
  /** How far a sender may run ahead of a receiver, per group, operator and pair. */
  readonly windowBytes: number;
  /** An upper bound on every pipe's own segment size. A multiple of 8. */
  readonly segmentBytes: number;
  /** Within a host, values take a ring or a chain from this many bytes per member. */
  readonly localPipelineBytes: number;
  /** The same for groups that span hosts, where bandwidth is dearer. */
  readonly networkPipelineBytes: number;
  /** How long a send tries to finish before it resolves anyway and goes on in the background. */
  readonly sendGraceMs: number;
}

export const DEFAULT_TUNING: Tuning = {
  windowBytes: 2 * 2 ** 20,
  segmentBytes: 256 * 1024,
  localPipelineBytes: 48 * 1024,
  networkPipelineBytes: 16 * 1024,
  sendGraceMs: 50,
};
