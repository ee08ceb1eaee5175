import type { LedgerView, WorkerAccount } from './ledger.ts';
import { howManyFit, NOTHING, plus, type Resources } from './resources.ts';
import {
  eligibleWorkers,
  type Grant,
  gangFits,
  isPlaceable,
  type ResourceRequest,
  type Scheduler,
} from './scheduler.ts';

export const FIRST_PASS_DELAY_MS = 10_000;

interface Queued {
  readonly request: ResourceRequest;
  /** Its job and its size. */
  readonly shape: string;
  /** How long a running job waits behind this request before it may pass. */
  passDelayMs: number;
}

/** A request that has to wait, and the workers that are being emptied for it. */
interface Claim {
  readonly queued: Queued;
  readonly workers: readonly WorkerAccount[];
}

/**
 * Priority first, then arrival. A request that must wait claims the workers it could use, so that later ones cannot
 * starve it. But a running job may need more before it can let go of what it has, so such a job passes a claim:
 * - at once, if the claim cannot be met until that job releases what it held before the claim arrived;
 * - otherwise after a wait that doubles with each pass, which breaks any deadlock and still ends a stream of passes.
 */
export class PriorityScheduler implements Scheduler {
  private readonly queue = new Map<string, Queued>();

  enqueue(request: ResourceRequest): void {
    const shape = [request.jobId, request.count, request.each.cpus, request.each.memoryMb].join();
    this.queue.set(request.id, { request, shape, passDelayMs: FIRST_PASS_DELAY_MS });
  }

  cancel(requestId: string): void {
    this.queue.delete(requestId);
  }

  *grants(ledger: LedgerView, now: number): Generator<Grant> {
    const claims: Claim[] = [];
    const claimed = new Set<WorkerAccount>();
    const unclaimed = (workers: readonly WorkerAccount[]): readonly WorkerAccount[] => {
      if (claimed.size === 0) return workers;
      return claimed.size === ledger.workers.length ? [] : workers.filter((worker) => !claimed.has(worker));
    };
    /** What could pass no claim in this round. The same again from the same job cannot either. */
    const heldBack = new Set<string>();

    for (const queued of [...this.queue.values()].sort((a, b) => b.request.priority - a.request.priority)) {
      const { request } = queued;
      if (claimed.size === ledger.workers.length && heldBack.has(queued.shape)) continue;
      const eligible = eligibleWorkers(request, ledger);
      const open = unclaimed(eligible);
      let workerIds = spread(request, open);
      if (!workerIds && open.length < eligible.length) {
        workerIds = passClaims(request, eligible, claims, ledger, now);
        if (!workerIds && eligible === ledger.workers) heldBack.add(queued.shape);
      }
      if (workerIds) {
        this.queue.delete(request.id);
        yield { requestId: request.id, workerIds };
      } else if (open.length > 0 && isPlaceable(request, ledger)) {
        const workers = eligible.filter(({ capacity }) => howManyFit(capacity, request.each) > 0);
        if (workers.some((worker) => !claimed.has(worker))) claims.push({ queued, workers });
        for (const worker of workers) claimed.add(worker);
      }
    }
  }
}

function passClaims(
  request: ResourceRequest,
  eligible: readonly WorkerAccount[],
  claims: readonly Claim[],
  ledger: LedgerView,
  now: number,
): string[] | undefined {
  if (ledger.holdingsOf(request.jobId).size === 0 || !gangFits(request, eligible, ({ free }) => free)) return undefined;
  const binding = claims.filter((claim) => !waitsFor(claim, request.jobId, ledger));
  const outwaited = binding.filter(({ queued }) => now - request.arrivedAt >= queued.passDelayMs);
  const barred = new Set(binding.flatMap((claim) => (outwaited.includes(claim) ? [] : claim.workers)));
  const workerIds = spread(
    request,
    eligible.filter((worker) => !barred.has(worker)),
  );
  if (workerIds) for (const { queued } of outwaited) queued.passDelayMs *= 2;
  return workerIds;
}

/** Whether what the job already held when the claim arrived is enough to keep the claim from being met. */
function waitsFor({ queued: { request }, workers }: Claim, jobId: string, ledger: LedgerView): boolean {
  const held = new Map<string, Resources>();
  for (const { workerId, resources, since } of ledger.holdingsOf(jobId)) {
    if (since <= request.arrivedAt) held.set(workerId, plus(held.get(workerId) ?? NOTHING, resources));
  }
  return !gangFits(request, workers, ({ id, capacity }) => plus(capacity, held.get(id) ?? NOTHING, -1));
}

/** Deals the gang out in rounds, to the emptiest workers first. */
function spread({ count, each }: ResourceRequest, workers: readonly WorkerAccount[]): string[] | undefined {
  if (count === 1) {
    let best: WorkerAccount | undefined;
    for (const worker of workers) {
      if ((!best || byRoom(worker, best) < 0) && howManyFit(worker.free, each) > 0) best = worker;
    }
    return best && [best.id];
  }
  const workerIds: string[] = [];
  let candidates = workers.filter(({ free }) => howManyFit(free, each) > 0).sort(byRoom);
  for (let round = 1; candidates.length > 0; round++) {
    for (const { id } of candidates) if (workerIds.push(id) === count) return workerIds;
    candidates = candidates.filter(({ free }) => howManyFit(free, each) > round);
  }
  return undefined;
}

function byRoom({ free: a }: WorkerAccount, { free: b }: WorkerAccount): number {
  return b.cpus - a.cpus || b.memoryMb - a.memoryMb;
}
