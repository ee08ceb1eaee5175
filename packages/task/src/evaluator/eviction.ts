/** The variable that is set for every process of a job that an engine runs. */
export const EVICTABLE = 'SHOAL_EVICTABLE';

/** Slurm sends SIGTERM to every process at once. Under an engine it is notice to wind down, and not the end. */
export function onEviction(windDown: () => void): void {
  if (process.env[EVICTABLE]) process.on('SIGTERM', windDown);
}
