import { messageOf, ShoalError } from '@shoal/base';
import type { Change } from '@shoal/base/store';
import type { Exit } from '@shoal/host';
import { StatusFeed } from '@shoal/status';
import { dialAny, greet, type Link, RpcClient, recordError } from '@shoal/wire';
import type { OfferCommand, PlacedRequest, Provider, Runtime, RuntimeContext } from '../runtimes/runtime.ts';
import { Journal, type Journaled } from './journal.ts';
import type { DriverBoot, JobOutcome, Opening, SupervisorCalls, SupervisorEvent } from './supervisor-protocol.ts';

const NO_CHANGES: Journaled = { changes: () => [] };

export interface SupervisorEvents {
  interrupt(): void;
  /** The supervisor has refused this driver, or cannot be reached. The process must end. */
  lost(reason: string): void;
}

/** The driver's side of the link to its supervisor, which is its runtime and stores its journal. */
export class SupervisorClient implements Runtime, Provider {
  readonly exposed: boolean;
  readonly journal = new Journal((changes) => this.write(changes));
  /** What earlier drivers wrote. Complete once `connect` has resolved. */
  readonly state = new Map<string, Uint8Array>();
  /** How many successors this driver may have, which the supervisor is told. With 0 it keeps no journal. */
  restarts: number | undefined;
  private readonly rpc: RpcClient<SupervisorCalls, SupervisorEvent>;
  private readonly feed = new StatusFeed((status) => this.rpc.tell('status', status));
  private opening: Opening | undefined;
  private onOffer: RuntimeContext['offer'] | undefined;
  private wantsOffers = false;
  /** Evaluators that were killed, and whose exits have not come. */
  private readonly killed = new Set<string>();
  private writeFailed = false;
  private lastWrite = 0;
  private readonly forgotten: string[] = [];
  private readonly heldExits = new Map<string, Exit>();
  private onExit: ((evaluatorId: string, exit: Exit) => void) | undefined;

  constructor(
    private readonly boot: DriverBoot,
    private readonly events: SupervisorEvents,
  ) {
    const { addresses, token, identity, giveUpAfterMs } = boot.supervisor;
    const leavesHost = addresses.some((address) => 'secure' in address && address.secure);
    const connectTimeoutMs = boot.livenessTimeoutMs / 4;
    const hasStandbys = addresses.length > 1;
    const connect = async (signal: AbortSignal | undefined): Promise<Link> => {
      // A paused master takes the connection and never answers, and meanwhile a standby may have come to lead.
      const overdue = new AbortController();
      const timer = hasStandbys ? setTimeout(() => overdue.abort(), connectTimeoutMs) : undefined;
      const either = AbortSignal.any(signal ? [signal, overdue.signal] : [overdue.signal]);
      const dialling = dialAny(addresses, token, { connectTimeoutMs, identity, signal: either });
      return (await dialling.finally(() => clearTimeout(timer))).link;
    };
    this.exposed = boot.exposed;
    this.rpc = new RpcClient({
      connect,
      giveUpAfterMs,
      silenceMs: leavesHost || hasStandbys ? connectTimeoutMs : undefined,
      connected: (link) => this.onConnected(link),
      // Outside the link's handler, where a throw would pass for a bad message and be repeated on every new link.
      event: (event) => queueMicrotask(() => this.handle(event)),
      failed: (error) => events.lost(messageOf(error)),
    });
  }

  connect(): Promise<void> {
    return this.call('load', undefined);
  }

  async open({ boot, isolation, offer, watch, exit }: RuntimeContext): Promise<Provider> {
    this.feed.connect(watch);
    if (this.restarts === 0) {
      this.hearExits((evaluatorId, how) => {
        exit(evaluatorId, how);
        this.forget(evaluatorId);
      });
    }
    this.onOffer = offer;
    this.opening = { boot, isolation, restarts: this.restarts };
    this.rpc.tell('open', this.opening);
    return this;
  }

  /** Exits wait until this is called. */
  hearExits(onExit: (evaluatorId: string, exit: Exit) => void): void {
    this.onExit = onExit;
    for (const [evaluatorId, exit] of this.heldExits) onExit(evaluatorId, exit);
    this.heldExits.clear();
  }

  launch(ids: readonly string[], request: PlacedRequest): Promise<void> {
    return new Promise((resolve) => this.journal.after(() => resolve(this.call('launch', { ids, request }))));
  }

  kill(evaluatorId: string): void {
    this.journal.after(() => {
      this.killed.add(evaluatorId);
      this.rpc.tell('kill', evaluatorId);
    });
  }

  /** Queued behind launches, or an unsubscribe would overtake the launch on the offer that was accepted last. */
  offers(command: OfferCommand): void {
    this.journal.after(() => {
      if (command.type !== 'decline') this.wantsOffers = command.type === 'subscribe';
      this.rpc.tell('offers', command);
    });
  }

  /** Hands over the final status. The supervisor closes the real provider. */
  async close(): Promise<void> {
    // A status that cannot be sent must not change the job's outcome.
    if (this.feed.latest) await this.call('status', this.feed.latest).catch(() => {});
  }

  /** The next write records the evaluator's end. */
  forget(evaluatorId: string): void {
    this.forgotten.push(evaluatorId);
    this.journal.touch(NO_CHANGES);
    // If it was killed after its exit had come, no second exit will clear that.
    this.journal.after(() => this.killed.delete(evaluatorId));
  }

  warn(message: string): void {
    this.rpc.tell('warning', message);
  }

  report(outcome: JobOutcome): Promise<void> {
    return this.call('outcome', outcome);
  }

  private write(changes: Change[]): void {
    if (this.writeFailed) return;
    this.call('write', { number: ++this.lastWrite, changes, forget: this.forgotten.splice(0) }).then(
      () => this.journal.written(),
      async (cause) => {
        // Too large for one message. A successor would only do the same again.
        const message = `a restartable driver can send and store at most 1 GiB in one turn: ${messageOf(cause)}`;
        this.writeFailed = true;
        await this.report({ error: recordError(new ShoalError('LIMIT_EXCEEDED', message)) });
        this.events.lost(message);
      },
    );
  }

  /** Never settles once the supervisor is lost: the process is ending, and the job must not take that for a failure. */
  private call<M extends keyof SupervisorCalls>(method: M, params: SupervisorCalls[M][0]): Promise<void> {
    return new Promise((resolve, reject) => {
      this.rpc.call(method, params).then(resolve, (error) => this.rpc.closed || reject(error));
    });
  }

  private onConnected(link: Link): void {
    greet(link, { id: this.boot.jobId, attempt: this.boot.attempt });
    this.feed.turn(false);
    // Kills and the subscription wait for the reply, so that they follow the launches that are repeated.
    const resend = (): void => {
      for (const evaluatorId of this.killed) this.rpc.tell('kill', evaluatorId);
      if (this.wantsOffers) this.rpc.tell('offers', { type: 'subscribe' });
    };
    if (this.opening) this.rpc.introduce('open', this.opening).then(resend, () => {});
  }

  private handle(event: SupervisorEvent): void {
    if (event.type === 'state') this.state.set(event.key, event.value);
    else if (event.type === 'offer') this.onOffer?.(event.event);
    else if (event.type === 'watch') this.feed.turn(event.on);
    else if (event.type === 'interrupt') this.events.interrupt();
    else {
      this.killed.delete(event.evaluatorId);
      if (this.onExit) this.onExit(event.evaluatorId, event.exit);
      else this.heldExits.set(event.evaluatorId, event.exit);
    }
  }
}
