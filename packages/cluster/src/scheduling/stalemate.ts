import type { Ledger } from './ledger.ts';
import { eligibleWorkers, gangFits, type ResourceRequest } from './scheduler.ts';

/**
 * If only drivers run, and each of them waits for more than the others leave, nothing will ever be released.
 * Returns their requests then, with the one that should give way first, and otherwise none.
 */
export function findStalemate(waiting: readonly ResourceRequest[], ledger: Ledger): ResourceRequest[] {
  if (!ledger.holdsOnlyDrivers()) return [];
  const requests = waiting.filter(({ jobId }) => ledger.driverOf(jobId));
  if (new Set(requests.map(({ jobId }) => jobId)).size < ledger.drivers.size) return [];
  if (requests.some((request) => gangFits(request, eligibleWorkers(request, ledger), ({ free }) => free))) return [];
  return requests.reverse().sort((a, b) => a.priority - b.priority);
}
