import { deferred } from '@shoal/base';
import { decode, encode } from '@shoal/codec';
import type { Exit, LaunchEvents } from '@shoal/host';
import { createToken, dismiss, type Link, recordError, Session } from '@shoal/wire';
import { noOffers } from '../evaluators/offers.ts';
import type { OfferEvent, Provider, Runtime } from '../runtimes/runtime.ts';
import type { StatusListener, Watch } from '../status/job-status.ts';
import type { Change, StateStore } from './state-store.ts';
import type {
  DriverPass,
  FromSupervisor,
  JobOutcome,
  SupervisorGreeting,
  ToSupervisor,
} from './supervisor-protocol.ts';

type Message<Type> = Extract<ToSupervisor, { type: Type }>;

export interface DriverSupervisorOptions {
  readonly store: StateStore;
  /** Starts every key of this job, such as 'jobs/7/'. A supervisor made on a prefix in use carries on from there. */
  readonly prefix: string;
  /**
   * Opened once the first driver listens. Its provider needs `redirect`. If supervisors restart, the provider must also
   * ignore a `launch` of ids that it has been given before.
   */
  readonly runtime: Pick<Runtime, 'open'>;
  readonly output: LaunchEvents['output'];
  /** The same as in the drivers' boot data. */
  readonly livenessTimeoutMs: number;
}

/** What outlives the drivers of one job. Its owner listens for links, and starts, watches and counts the drivers. */
export class DriverSupervisor {
  private readonly ending = deferred<JobOutcome>();
  private session: Session<ToSupervisor, FromSupervisor> | undefined;
  private provider: Promise<Provider> | undefined;
  private readonly launches = new Map<string, Promise<void>>();
  private known: JobOutcome | undefined;
  private readonly watchers = new Set<StatusListener>();
  private interrupted = false;
  private closed = false;

  constructor(private readonly options: DriverSupervisorOptions) {
    const outcome = this.read<JobOutcome>('outcome');
    const opening = this.read<Message<'open'>>('open');
    if (outcome) this.end(outcome);
    if (opening) this.provider = this.openProvider(opening);
  }

  /**
   * Resolves once a driver has reported the job's end, or the store or the runtime has failed. Read it again when that
   * driver is gone: a service that does not stop turns a result into a failure.
   */
  get outcome(): Promise<JobOutcome> {
    return this.ending.promise.then(() => this.known as JobOutcome);
  }

  /** Of the latest driver, or -1 before the first. */
  get attempt(): number {
    return this.read<DriverPass>('pass')?.attempt ?? -1;
  }

  /** Of the latest driver. */
  get pass(): DriverPass {
    return this.read('pass') as DriverPass;
  }

  /** What the latest driver has said, for an owner that does not load the job. */
  get restarts(): number {
    return this.read<Message<'open'>>('open')?.restarts ?? 0;
  }

  /** Once true, no further driver should start. */
  get ended(): boolean {
    return this.known !== undefined;
  }

  get connected(): boolean {
    return this.session?.connected ?? false;
  }

  /** Shuts out every earlier driver, at once. Start the next one with what this resolves to. */
  async nextDriver(): Promise<DriverPass> {
    const pass = { attempt: this.attempt + 1, token: this.read<DriverPass>('pass')?.token ?? createToken() };
    this.session?.dismiss('a newer driver has taken over');
    this.session = undefined;
    await this.write([
      ['pass', encode(pass)],
      ['written', undefined],
    ]);
    return pass;
  }

  /** Takes an authenticated link, from within `awaitGreeting`. */
  accept(link: Link, { attempt, wantsState }: SupervisorGreeting): void {
    if (this.closed || attempt !== this.attempt) {
      dismiss(link, this.closed ? 'the job is over' : 'a newer driver has taken over');
      return;
    }
    const session: Session<ToSupervisor, FromSupervisor> = new Session({
      message: (message) => void this.obey(session, message).catch((error) => this.fail(error)),
      connection: (connected) => connected || session.close(),
    });
    this.session?.close();
    this.session = session;
    session.beat(this.options.livenessTimeoutMs);
    if (wantsState) for (const [key, value] of this.entries('state/')) session.send({ type: 'state', key, value });
    for (const [evaluatorId, exit] of this.entries('exit/')) {
      session.send({ type: 'exit', evaluatorId, exit: decode(exit) as Exit });
    }
    session.send({ type: 'welcome' });
    if (this.watchers.size > 0) session.send({ type: 'watch', on: true });
    if (this.interrupted) session.send({ type: 'interrupt' });
    session.attach(link);
  }

  /** A listener hears from each driver in turn. */
  readonly watch: Watch = (listener) => {
    this.watchers.add(listener);
    this.session?.send({ type: 'watch', on: true });
    return () => {
      this.watchers.delete(listener);
      this.session?.send({ type: 'watch', on: this.watchers.size > 0 });
    };
  };

  /** Asks the driver to close the job, which then fails with ABORTED. */
  interrupt(): void {
    this.interrupted = true;
    this.session?.send({ type: 'interrupt' });
  }

  /** Stops serving and leaves the evaluators and the store as they are, for another supervisor. */
  detach(): void {
    this.closed = true;
    this.session?.close();
  }

  /** Closes the provider, which ends the evaluators that are left. The keys stay, for the owner to delete. */
  async close(): Promise<void> {
    this.session?.dismiss('the job is over');
    this.detach();
    await (await this.provider?.catch(() => undefined))?.close();
  }

  private async obey(session: Session<ToSupervisor, FromSupervisor>, message: ToSupervisor): Promise<void> {
    if (message.type === 'open') {
      const { driver, attempt = 0 } = message.boot;
      this.provider ??= this.openProvider(message);
      const saved = this.write([['open', encode(message)]]);
      await Promise.all([saved, this.provider.then((provider) => provider.redirect?.({ driver, attempt }))]);
    } else if (message.type === 'write') {
      await this.save(message);
      session.send({ type: 'written', number: message.number });
    } else if (message.type === 'launch') {
      const error = await this.launch(message).then(() => undefined, recordError);
      session.send({ type: 'launched', firstId: message.ids[0], error });
    } else if (message.type === 'offers') {
      const refuse = (): void =>
        session.send({ type: 'offer', event: { type: 'failed', error: recordError(noOffers()) } });
      // In the same step as a launch, so that the two keep their order.
      await this.provider?.then((provider) => (provider.offers ? provider.offers(message.command) : refuse()));
    } else if (message.type === 'status') {
      for (const watcher of this.watchers) watcher(message.status);
    } else if (message.type === 'kill') {
      (await this.provider)?.kill(message.evaluatorId);
    } else {
      if (!this.known || 'json' in this.known) this.known = message.outcome;
      await this.write([['outcome', encode(this.known)]]);
      this.end(this.known);
      session.send({ type: 'recorded' });
    }
  }

  private save({ number, changes, forget }: Message<'write'>): Promise<void> {
    // Applied a second time, a write would undo parts of those after it.
    if (number <= (this.read<number>('written') ?? 0)) return this.write([]);
    for (const id of forget) this.launches.delete(id);
    return this.write([
      ...changes.map(([key, value]): Change => [`state/${key}`, value]),
      ...forget.map((id): Change => [`exit/${id}`, undefined]),
      ['written', encode(number)],
    ]);
  }

  private launch({ ids, request }: Message<'launch'>): Promise<void> {
    const launch =
      this.launches.get(ids[0]) ??
      (this.provider as Promise<Provider>).then((provider) => provider.launch(ids, request));
    this.launches.set(ids[0], launch);
    return launch;
  }

  private openProvider({ boot, isolation }: Message<'open'>): Promise<Provider> {
    const { runtime, output } = this.options;
    const exit = (evaluatorId: string, how: Exit): void => {
      if (this.closed) return;
      this.write([[`exit/${evaluatorId}`, encode(how)]]).catch((error) => this.fail(error));
      this.session?.send({ type: 'exit', evaluatorId, exit: how });
    };
    const offer = (event: OfferEvent): void => this.session?.send({ type: 'offer', event });
    const provider = runtime.open({
      boot,
      isolation,
      output,
      exit,
      offer,
      fail: (error) => this.fail(error),
      watch: this.watch,
      accept: (link) => link.destroy(),
    });
    provider.catch((error) => this.fail(error));
    return provider;
  }

  /** Nothing that the driver does can be made to last any more, so it goes too. */
  private fail(error: unknown): void {
    if (this.closed) return;
    this.end({ error: recordError(error) });
    this.session?.dismiss('the job has failed');
    this.detach();
  }

  private end(outcome: JobOutcome): void {
    this.known ??= outcome;
    this.ending.resolve(this.known);
  }

  private read<T>(key: string): T | undefined {
    const bytes = this.options.store.get(this.options.prefix + key);
    return bytes && (decode(bytes) as T);
  }

  private entries(folder: string): [string, Uint8Array][] {
    const prefix = this.options.prefix + folder;
    return this.options.store.entries(prefix).map(([key, value]) => [key.slice(prefix.length), value]);
  }

  private write(changes: Change[]): Promise<void> {
    return this.options.store.write(changes.map(([key, value]): Change => [this.options.prefix + key, value]));
  }
}
