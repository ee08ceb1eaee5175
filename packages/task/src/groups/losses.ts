import type { ShoalError } from '@shoal/base';
import { type Deferred, deferred } from '@shoal/base';
import type { Fault, QueuePlace, Skip } from './messages.ts';

/**
 * Values that were lost after their sends had resolved, until the task learns of it from a call that rejects. They are
 * carried from one membership to the next, where the first call that would pass over them fails.
 */
export class Losses {
  /** Whether any loss was carried over from an earlier membership. */
  readonly isCarried: boolean;
  private lostSend: ShoalError | undefined;
  private readonly abandonment: Deferred<undefined> = deferred();
  /** What rejections have told the task: that the epoch is broken or over, or that some queues have failed. */
  private knowsOfBreak = false;
  private knowsOfEnd = false;
  private knowsOfCollective = false;
  private readonly knownChannels = new Set<string>();

  /** Both arguments come from earlier memberships. `members` are this one's. */
  constructor(
    private readonly members: readonly string[],
    private readonly skips: readonly Skip[] = [],
    private readonly earlierSend?: ShoalError,
  ) {
    this.isCarried = skips.length > 0 || earlierSend !== undefined;
  }

  /** Resolves once acknowledgements are no longer worth waiting for. */
  get givenUp(): Promise<undefined> {
    return this.abandonment.promise;
  }

  /** The failure of a send that had resolved, unless the task knows that its sends may be lost. */
  get unreportedSend(): ShoalError | undefined {
    return this.knowsOfBreak ? undefined : (this.earlierSend ?? this.lostSend);
  }

  giveUp(): void {
    this.abandonment.resolve(undefined);
  }

  sendLost(error: ShoalError): void {
    this.lostSend ??= error;
  }

  /** A call has rejected because its queue has failed. */
  reported({ operator, channel }: QueuePlace, code: string, epochIsBroken: boolean): void {
    this.knowsOfBreak ||= epochIsBroken;
    this.knowsOfEnd ||= epochIsBroken || code === 'STALE_GROUP';
    if (epochIsBroken) this.giveUp();
    if (!channel) this.knowsOfCollective = true;
    else if (!channel.sending) this.knownChannels.add(`${operator} ${this.members[channel.peer]}`);
  }

  /** Why a call must not go ahead, if it must not. */
  obstacleTo({ operator, channel }: QueuePlace, isSend: boolean | undefined): Fault | undefined {
    if (this.earlierSend) {
      return { code: 'STALE_GROUP', message: `a send from before the regroup was lost: ${this.earlierSend.message}` };
    }
    if (isSend || this.skips.length === 0) return undefined;
    const from = channel && this.members[channel.peer];
    const skip = this.skips.find((skip) => skip.operator === operator && (from === undefined || skip.from === from));
    if (!skip) return undefined;
    const values = skip.count === 1 ? '1 value' : `${skip.count} values`;
    const message = `regroup dropped ${values} that ${skip.from} had sent and ${skip.to} had not received: receive them first, or regroup again and agree on where to resume`;
    return { code: 'STALE_GROUP', message, taskId: skip.to };
  }

  /** The losses that the next membership starts with. `skips` are what this one has left unreceived. */
  carryOver(members: readonly string[], skips: readonly Skip[]): Losses {
    const isKnown = ({ operator, from, inChannel }: Skip): boolean =>
      this.knowsOfEnd || (inChannel ? this.knownChannels.has(`${operator} ${from}`) : this.knowsOfCollective);
    const unknown = [...this.skips, ...skips].filter((skip) => !isKnown(skip));
    return new Losses(members, unknown, this.unreportedSend);
  }
}
