import { deferred } from '@shoal/base';
import type { Change, StateStore } from '@shoal/base/store';
import { decode, encode } from '@shoal/codec';
import type { Exit, LaunchEvents } from '@shoal/host';
import { createToken, dismiss, type Link, type RpcServer, recordError, serveCalls } from '@shoal/wire';
import { noOffers } from '../evaluators/offers.ts';
import type { OfferEvent, Provider, Runtime } from '../runtimes/runtime.ts';
import { StatusRelay } from './status-relay.ts';
import type {
  DriverCredentials,
  JobOutcome,
  Opening,
  SupervisorCalls,
  SupervisorEvent,
  SupervisorGreeting,
} from './supervisor-protocol.ts';

type Params<M extends keyof SupervisorCalls> = SupervisorCalls[M][0];
type Call = { [M in keyof SupervisorCalls]: { method: M; params: Params<M> } }[keyof SupervisorCalls];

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
  /** Hears the warnings that a job's own logger keeps out of its driver's output. */
  readonly onWarning?: (message: string) => void;
  /** The same as in the drivers' boot data. */
  readonly livenessTimeoutMs: number;
}

/** What outlives the drivers of one job. Its owner listens for links, and starts, watches and counts the drivers. */
export class DriverSupervisor {
  readonly status = new StatusRelay((on) => this.driver?.send({ type: 'watch', on }));
  private readonly ending = deferred();
  private driver: RpcServer<SupervisorEvent> | undefined;
  private provider: Promise<Provider> | undefined;
  private readonly launches = new Map<string, Promise<void>>();
  private knownOutcome: JobOutcome | undefined;
  private interrupted = false;
  private closed = false;

  constructor(private readonly options: DriverSupervisorOptions) {
    const outcome = this.read<JobOutcome>('outcome');
    const opening = this.read<Opening>('open');
    if (outcome) this.end(outcome);
    if (opening) this.provider = this.openProvider(opening);
  }

  /**
   * Resolves once a driver has reported the job's end, or the store or the runtime has failed. Read it again when that
   * driver is gone: a service that does not stop turns a result into a failure.
   */
  get outcome(): Promise<JobOutcome> {
    return this.ending.promise.then(() => this.knownOutcome as JobOutcome);
  }

  /** Of the latest driver, or -1 before the first. */
  get attempt(): number {
    return this.credentials?.attempt ?? -1;
  }

  /** Of the latest driver. Their key is part of the master's stored format. */
  get credentials(): DriverCredentials {
    return this.read('pass') as DriverCredentials;
  }

  /** The job's own option as the latest driver reported it, for an owner that does not load the job. */
  get restarts(): number {
    return this.read<Opening>('open')?.restarts ?? 0;
  }

  /** Once true, no further driver should start. */
  get ended(): boolean {
    return this.knownOutcome !== undefined;
  }

  /** Fences off every earlier driver, at once. Start the next one with what this resolves to. */
  async nextDriver(): Promise<DriverCredentials> {
    const credentials = { attempt: this.attempt + 1, token: this.credentials?.token ?? createToken() };
    this.driver?.dismiss('a newer driver has taken over');
    this.driver = undefined;
    await this.write([
      ['pass', encode(credentials)],
      ['written', undefined],
    ]);
    return credentials;
  }

  /** Takes an authenticated link, from within `awaitGreeting`. */
  accept(link: Link, { attempt }: SupervisorGreeting): void {
    if (this.closed || attempt !== this.attempt) {
      dismiss(link, this.closed ? 'the job is over' : 'a newer driver has taken over');
      return;
    }
    const driver: RpcServer<SupervisorEvent> = serveCalls(link, {
      answer: (method, params) => {
        if (method === 'launch') return this.launch(params as Params<'launch'>);
        // Any other call that fails takes the job with it, and the driver is dismissed before it could get a reply.
        return this.handle(driver, { method, params } as Call).catch((error) => this.fail(error));
      },
    });
    this.driver?.close();
    this.driver = driver;
    for (const [evaluatorId, exit] of this.entries('exit/')) {
      driver.send({ type: 'exit', evaluatorId, exit: decode(exit) as Exit });
    }
    this.status.connected();
    if (this.interrupted) driver.send({ type: 'interrupt' });
    driver.start(this.options.livenessTimeoutMs);
  }

  /** Asks the driver to close the job, which then fails with ABORTED. */
  interrupt(): void {
    this.interrupted = true;
    this.driver?.send({ type: 'interrupt' });
  }

  /** Stops serving and leaves the evaluators and the store as they are, for another supervisor. */
  detach(): void {
    this.closed = true;
    this.driver?.close();
  }

  /** Closes the provider, which ends the evaluators that are left. The keys stay, for the owner to delete. */
  async close(): Promise<void> {
    this.driver?.dismiss('the job is over');
    this.detach();
    await (await this.provider?.catch(() => undefined))?.close();
  }

  private async handle(driver: RpcServer<SupervisorEvent>, { method, params }: Call): Promise<void> {
    if (method === 'load')
      for (const [key, value] of this.entries('state/')) driver.send({ type: 'state', key, value });
    else if (method === 'open') await this.open(params);
    else if (method === 'write') await this.save(params);
    else if (method === 'status') this.status.publish(params);
    else if (method === 'warning') this.options.onWarning?.(String(params));
    else if (method === 'kill') (await this.provider)?.kill(params);
    else if (method === 'outcome') await this.saveOutcome(params);
    else if (method === 'offers') {
      const refuse = (): void =>
        driver.send({ type: 'offer', event: { type: 'failed', error: recordError(noOffers()) } });
      // One `then` on the provider, as in `launch`, so that the two keep their order.
      await this.provider?.then((provider) => (provider.offers ? provider.offers(params) : refuse()));
    }
  }

  private async open(opening: Opening): Promise<void> {
    const { driver, attempt = 0 } = opening.boot;
    this.provider ??= this.openProvider(opening);
    const saved = this.write([['open', encode({ type: 'open', ...opening })]]);
    await Promise.all([saved, this.provider.then((provider) => provider.redirect?.({ driver, attempt }))]);
  }

  /** A failure replaces a result, and nothing replaces a failure. */
  private async saveOutcome(outcome: JobOutcome): Promise<void> {
    if (!this.knownOutcome || 'json' in this.knownOutcome) this.knownOutcome = outcome;
    await this.write([['outcome', encode(this.knownOutcome)]]);
    this.end(this.knownOutcome);
  }

  private save({ number, changes, forget }: Params<'write'>): Promise<void> {
    // Applied a second time, a write would undo parts of those after it.
    if (number <= (this.read<number>('written') ?? 0)) return this.write([]);
    for (const id of forget) this.launches.delete(id);
    return this.write([
      ...changes.map(([key, value]): Change => [`state/${key}`, value]),
      ...forget.map((id): Change => [`exit/${id}`, undefined]),
      ['written', encode(number)],
    ]);
  }

  private async launch({ ids, request }: Params<'launch'>): Promise<void> {
    const launch =
      this.launches.get(ids[0]) ??
      (this.provider as Promise<Provider>).then((provider) => provider.launch(ids, request));
    this.launches.set(ids[0], launch);
    return launch;
  }

  private openProvider({ boot, isolation }: Opening): Promise<Provider> {
    const { runtime, output } = this.options;
    const exit = (evaluatorId: string, how: Exit): void => {
      if (this.closed) return;
      this.write([[`exit/${evaluatorId}`, encode(how)]]).catch((error) => this.fail(error));
      this.driver?.send({ type: 'exit', evaluatorId, exit: how });
    };
    const offer = (event: OfferEvent): void => this.driver?.send({ type: 'offer', event });
    const provider = runtime.open({
      boot,
      isolation,
      output,
      exit,
      offer,
      fail: (error) => this.fail(error),
      watch: this.status.watch,
      accept: (link) => link.destroy(),
    });
    provider.catch((error) => this.fail(error));
    return provider;
  }

  /** The store or the runtime has failed, so the job fails and its driver is dismissed. */
  private fail(error: unknown): void {
    if (this.closed) return;
    this.end({ error: recordError(error) });
    this.driver?.dismiss('the job has failed');
    this.detach();
  }

  private end(outcome: JobOutcome): void {
    this.knownOutcome ??= outcome;
    this.ending.resolve();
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
