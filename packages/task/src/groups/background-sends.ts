import { abortError, type ShoalError, watchCall } from '@shoal/base';
import { MESSAGE_COST } from '../lanes/credit.ts';
import type { Call } from './call.ts';
import type { QueueOwner } from './queue-owner.ts';

/** How long a task that is leaving waits for a background send whose signal has aborted. */
const ABORTED_SEND_MS = 1000;

/** The sends of one queue that have resolved, and go on while their task does. Together they take at most a window. */
export class BackgroundSends {
  /** Those that a fault has cut off. */
  dropped = 0;
  private cost = 0;

  constructor(
    private readonly membership: QueueOwner,
    private readonly describeWait: () => string,
    private readonly giveUp: (call: Call, error: ShoalError) => void,
  ) {}

  /**
   * How long a send waits before it goes on in the background, if it may. It first tries to finish, because a task
   * that computes next would hold its bytes back. A channel's only call may be of any size.
   */
  graceFor({ work }: Call, isAloneOnChannel: boolean): number | undefined {
    const { windowBytes, sendGraceMs } = this.membership.host.tuning;
    if (work.parkedBytes === undefined) return undefined;
    if (this.cost + work.parkedBytes + MESSAGE_COST <= windowBytes) return this.cost > 0 ? 0 : sendGraceMs;
    return isAloneOnChannel ? 0 : undefined;
  }

  add(call: Call): void {
    call.parked = true;
    this.cost += (call.work.parkedBytes as number) + MESSAGE_COST;
    call.resume();
    this.membership.host.network.poller.resumeLater();
    if (this.membership.refusal) this.watch(call);
  }

  remove(call: Call): void {
    this.cost -= (call.work.parkedBytes as number) + MESSAGE_COST;
  }

  /** A signal may have aborted since the send resolved, and so does not cut off one that is about to finish. */
  watch(call: Call): void {
    const { signal, timeoutMs = this.membership.spec.timeoutMs } = call.options ?? {};
    let timer: NodeJS.Timeout | undefined;
    const interrupt = (error: ShoalError): void => {
      if (error.code === 'TIMEOUT') this.giveUp(call, error);
      else timer = setTimeout(() => this.giveUp(call, error), ABORTED_SEND_MS);
    };
    call.unwatch?.();
    const unwatch = watchCall({ signal, timeoutMs }, this.describeWait, interrupt);
    if (signal?.aborted) interrupt(abortError(signal));
    call.unwatch = () => {
      clearTimeout(timer);
      unwatch();
    };
  }
}
