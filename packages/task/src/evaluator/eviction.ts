/** The variable that is set for every process of a job that a worker runs. */
export const EVICTABLE = 'SHOAL_EVICTABLE';

/** Slurm sends SIGTERM to every process at once. On a worker it is notice to wind down, and not the end. */
export function onEviction(windDown: () => void): void {
  if (process.env[EVICTABLE]) process.on('SIGTERM', windDown);
}
