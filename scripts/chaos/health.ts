export interface Member {
  readonly id: string;
  readonly pid: number;
  /** On a test host, its agent. */
  readonly parentPid: number;
}

/** What a job's driver prints after a round of the full group. */
export interface Health {
  readonly driverPid: number;
  readonly startedAt: number;
  readonly members: readonly Member[];
  /** From the healing job: the round, and a hash of every member's state after it. */
  readonly state?: { readonly round: number; readonly digest: string };
}
