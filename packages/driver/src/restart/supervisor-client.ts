import { type Deferred, deferred, messageOf, ShoalError } from '@shoal/base';
import type { Exit } from '@shoal/host';
import { dialAny, greet, type Link, ReconnectingLink, recordError, reviveError, Session } from '@shoal/wire';
import type { OfferCommand, PlacedRequest, Provider, Runtime, RuntimeContext } from '../runtimes/runtime.ts';
import { StatusFeed } from '../status/status-feed.ts';
import { Journal, type Journaled } from './journal.ts';
import type { Change } from './state-store.ts';
import type {
  DriverBoot,
  FromSupervisor,
  JobOutcome,
  SupervisorGreeting,
  ToSupervisor,
} from './supervisor-protocol.ts';

export interface SupervisorEvents {
  interrupt(): void;
  /** The supervisor has refused this driver, or cannot be reached. The process must end. */
  lost(reason: string): void;
}

/** The driver's side of the link to its supervisor, which is its runtime and the place of its journal. */
export class SupervisorClient implements Runtime, Provider {
  readonly exposed: boolean;
  readonly journal = new Journal((changes) => this.write(changes));
  /** What earlier drivers wrote. Complete once `connect` has resolved. */
  readonly state = new Map<string, Uint8Array>();
  private readonly uplink: ReconnectingLink;
  private session: Session<FromSupervisor, ToSupervisor> | undefined;
  /** What a new link must repeat, in order, each under the name of its answer. */
  private readonly unanswered = new Map<string, { readonly message: ToSupervisor; readonly answer: Deferred<void> }>();
  private readonly welcome = deferred();
  /** How many successors this driver may have, which the supervisor is told. With 0 it keeps no journal. */
  restarts: number | undefined;
  private onOffer: RuntimeContext['offer'] | undefined;
  private wantsOffers = false;
  private welcomed = false;
  private failed = false;
  private lastWrite = 0;
  private forgotten: string[] = [];
  private readonly heldExits = new Map<string, Exit>();
  private onExit: ((evaluatorId: string, exit: Exit) => void) | undefined;
  private readonly feed = new StatusFeed(
    (status) => this.session?.connected && this.session.send({ type: 'status', status }),
  );
  private readonly nothing: Journaled = { changes: () => [] };

  constructor(
    private readonly boot: DriverBoot,
    private readonly events: SupervisorEvents,
  ) {
    const { supervisor, livenessTimeoutMs } = boot;
    const leavesHost = supervisor.addresses.some((address) => 'secure' in address && address.secure);
    const dialling = { connectTimeoutMs: livenessTimeoutMs / 4, identity: supervisor.identity };
    this.exposed = boot.exposed;
    this.uplink = new ReconnectingLink({
      connect: async (signal) => (await dialAny(supervisor.addresses, supervisor.token, { ...dialling, signal })).link,
      giveUpAfterMs: supervisor.patienceMs,
      silenceMs: leavesHost ? livenessTimeoutMs / 4 : undefined,
      giveUp: (error) => events.lost(messageOf(error)),
      adopt: (link) => this.adopt(link),
    });
  }

  connect(): Promise<void> {
    this.uplink.reconnect();
    return this.welcome.promise;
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
    void this.request('open', { type: 'open', boot, isolation, restarts: this.restarts });
    return this;
  }

  /** Exits wait until this is called. */
  hearExits(onExit: (evaluatorId: string, exit: Exit) => void): void {
    this.onExit = onExit;
    for (const [evaluatorId, exit] of this.heldExits) onExit(evaluatorId, exit);
    this.heldExits.clear();
  }

  launch(ids: readonly string[], request: PlacedRequest): Promise<void> {
    return new Promise((resolve) => {
      this.journal.after(() => resolve(this.request(`launch ${ids[0]}`, { type: 'launch', ids, request })));
    });
  }

  kill(evaluatorId: string): void {
    this.journal.after(() => void this.request(`kill ${evaluatorId}`, { type: 'kill', evaluatorId }));
  }

  /** Waits its turn behind launches, or the end of a loop would overtake the offer that it accepted last. */
  offers(command: OfferCommand): void {
    this.journal.after(() => {
      if (command.type !== 'decline') this.wantsOffers = command.type === 'subscribe';
      this.session?.send({ type: 'offers', command });
    });
  }

  /** The supervisor closes the real provider. */
  async close(): Promise<void> {}

  /** The next write records the evaluator's end. */
  forget(evaluatorId: string): void {
    this.forgotten.push(evaluatorId);
    this.journal.touch(this.nothing);
    // A kill that was asked for after the exit gets no answer of its own.
    this.journal.after(() => this.answered(`kill ${evaluatorId}`));
  }

  report(outcome: JobOutcome): Promise<void> {
    return this.request('outcome', { type: 'outcome', outcome });
  }

  private write(changes: Change[]): void {
    if (this.failed) return;
    const number = ++this.lastWrite;
    const forget = this.forgotten;
    this.forgotten = [];
    try {
      void this.request(`write ${number}`, { type: 'write', number, changes, forget });
    } catch (cause) {
      // Too large for one message. A successor would only do the same again.
      const message = `a restartable driver can send and store at most 1 GiB in one turn: ${messageOf(cause)}`;
      this.failed = true;
      const error = recordError(new ShoalError('LIMIT_EXCEEDED', message));
      void this.report({ error }).then(() => this.events.lost(message));
    }
  }

  private request(name: string, message: ToSupervisor): Promise<void> {
    const answer = deferred();
    this.session?.send(message);
    this.unanswered.set(name, { message, answer });
    return answer.promise;
  }

  private answered(name: string, error?: Error): boolean {
    const answer = this.unanswered.get(name)?.answer;
    if (error) answer?.reject(error);
    else answer?.resolve();
    return this.unanswered.delete(name);
  }

  private adopt(link: Link): void {
    const greeting: SupervisorGreeting = {
      id: this.boot.jobId,
      attempt: this.boot.attempt,
      wantsState: !this.welcomed,
    };
    this.session?.close();
    this.feed.turn(false);
    this.session = new Session({
      message: (message) => this.hear(message),
      connection: (connected) => connected || this.uplink.reconnect(),
      dismissed: (reason) => {
        this.uplink.release();
        this.events.lost(reason);
      },
    });
    greet(link, greeting);
    for (const { message } of this.unanswered.values()) this.session.send(message);
    if (this.wantsOffers) this.session.send({ type: 'offers', command: { type: 'subscribe' } });
    this.session.attach(link);
  }

  private hear(message: FromSupervisor): void {
    switch (message.type) {
      case 'state':
        this.state.set(message.key, message.value);
        return;
      case 'welcome':
        this.welcomed = true;
        this.welcome.resolve();
        return;
      case 'written':
        if (this.answered(`write ${message.number}`)) this.journal.written();
        return;
      case 'launched':
        this.answered(`launch ${message.firstId}`, message.error && reviveError(message.error));
        return;
      case 'exit':
        this.answered(`kill ${message.evaluatorId}`);
        if (this.onExit) this.onExit(message.evaluatorId, message.exit);
        else this.heldExits.set(message.evaluatorId, message.exit);
        return;
      case 'offer':
        this.onOffer?.(message.event);
        return;
      case 'watch':
        this.feed.turn(message.on);
        return;
      case 'interrupt':
        this.events.interrupt();
        return;
      default:
        this.answered('outcome');
    }
  }
}
