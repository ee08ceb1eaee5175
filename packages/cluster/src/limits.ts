/** What a master refuses to go beyond. docs/guides/clusters.md lists the same. */
export const LIMITS = {
  /** From a client or a worker: the largest bundle, and a little more for what wraps it. */
  messageBytes: 65 * 2 ** 20,
  /** The JSON body of a REST request. */
  bodyBytes: 2 ** 20,
  /** For each principal. What workers and running drivers send does not count. */
  callsPerSecond: 1000,
  callBurst: 5000,
  /** Unanswered calls on one link. */
  openCalls: 2 ** 17,
  workers: 20_000,
  liveJobs: 10_000,
  /** Running and requested. */
  evaluatorsPerJob: 2 ** 16,
  /** As JSON. A job's error has the same limit. */
  resultBytes: 32 * 2 ** 20,
  /** What is kept of an ended job's last status. */
  statusBytes: 64 * 2 ** 10,
  /** The records, results and statuses of all ended jobs. Past this, the oldest are forgotten early. */
  keptResultBytes: 64 * 2 ** 20,
  /** With etcd, the bundles of all live jobs. */
  sharedBundleBytes: 96 * 2 ** 20,
  /** The arguments of a job, and its environment. */
  settingsBytes: 256 * 2 ** 10,
} as const;

/** The log holds up to three times the live data while it is rewritten, and etcd's default quota is 2 GiB. */
export const ETCD_LIMITS = {
  writeBytes: 64 * 2 ** 20,
  backlogBytes: 256 * 2 ** 20,
  totalBytes: 256 * 2 ** 20,
} as const;
