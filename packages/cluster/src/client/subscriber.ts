import { basename, extname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { checkDuration, deferred, invalid } from '@shoal/base';
import type { Bundle } from '@shoal/bundle';
import { bundleLoaded } from '@shoal/bundle/job';
import { mergeCode, type OfferCommand, type PlacedRequest, type Provider, type RuntimeContext } from '@shoal/driver';
import type { Exit } from '@shoal/host';
import { StatusFeed } from '@shoal/status';
import { type DriverMove, taskModules } from '@shoal/task';
import { recordError, reviveError } from '@shoal/wire';
import { type Endpoint, findEndpoint } from '../protocol/endpoint.ts';
import { newJobId } from '../protocol/job-id.ts';
import { DEFAULT_MASTER_TIMEOUT_MS, MasterLink } from '../protocol/master-link.ts';
import type { ToSubscriber } from '../protocol/messages.ts';
import type { Params } from '../protocol/schemas.ts';
import { MASTER_SOURCE } from '../protocol/views.ts';
import { logPages, uploadBundle } from './client.ts';
import type { ClusterOptions } from './cluster-options.ts';

/** How long a driver that closes waits for the end of its log, which an evaluator on a lost worker holds up. */
const LOG_END_TIMEOUT_MS = 5000;

export async function openCluster(options: ClusterOptions, context: RuntimeContext): Promise<Provider> {
  const { modules = taskModules(), failoverMs = 10_000, masterTimeoutMs = DEFAULT_MASTER_TIMEOUT_MS } = options;
  const { priority, env, evaluator } = options;
  const { boot, isolation } = context;
  if (isolation === 'inline') throw invalid('isolation', "'process' or 'thread' on a cluster", isolation);
  checkDuration('masterTimeoutMs', masterTimeoutMs);
  const endpoint = findEndpoint(options);
  const bundle = await bundleLoaded(modules, mergeCode(options, context.code));
  const first = fileURLToPath(modules[0]);
  for (const warning of bundle.warnings) context.output(MASTER_SOURCE, warning);
  const id = newJobId();
  const name = options.name ?? `${basename(first, extname(first))}-${id}`;
  const settings = { name, bundle: bundle.id, native: bundle.native, priority, env, evaluator };
  const subscriber = new Subscriber(endpoint, masterTimeoutMs, { id, settings, boot, isolation, failoverMs }, context);
  await subscriber.open(bundle);
  return subscriber;
}

/** What stays the same from one link to the next. */
type FixedSubscription = Omit<Params<'subscribe'>, 'subscribedBefore' | 'running'>;
type Listeners = Pick<RuntimeContext, 'exit' | 'output' | 'offer' | 'watch'>;

/** A driver's subscription to a master. On each new link it subscribes again under its id, and the two reconcile. */
export class Subscriber implements Provider {
  private readonly link: MasterLink<ToSubscriber>;
  /** Those that have been asked for and have not ended, and whether each has been granted. */
  private readonly evaluators = new Map<string, boolean>();
  private readonly killed = new Set<string>();
  private readonly subscribed = deferred();
  private readonly feed = new StatusFeed((status) => this.link.tell('publish', { status }));
  private phase: 'uploading' | 'subscribing' | 'subscribed' = 'uploading';
  private ownHost: string | undefined;
  private wantsOffers = false;
  private following: Promise<void> | undefined;
  private endError: Error | undefined;

  constructor(
    endpoint: Endpoint,
    private readonly masterTimeoutMs: number,
    private subscription: FixedSubscription,
    private readonly listeners: Listeners,
  ) {
    this.feed.connect(listeners.watch);
    this.link = new MasterLink(endpoint, {
      connectTimeoutMs: masterTimeoutMs,
      reconnectTimeoutMs: masterTimeoutMs,
      connected: ({ ownHost }) => {
        this.ownHost = ownHost;
        this.feed.turn(false);
        if (this.phase !== 'uploading') this.subscribe();
      },
      searching: (why) => listeners.output(MASTER_SOURCE, why),
      event: (event) => this.handle(event),
      failed: (error) => this.end(error),
    });
  }

  async open(bundle: Bundle): Promise<void> {
    try {
      await uploadBundle(this.link, bundle);
      this.phase = 'subscribing';
      this.subscribe();
      await this.subscribed.promise;
    } catch (error) {
      this.link.close();
      throw error;
    }
    this.following = this.followLog().catch(() => {});
  }

  async launch(ids: readonly string[], { count: _, ...request }: PlacedRequest): Promise<void> {
    for (const id of ids) this.evaluators.set(id, false);
    if (this.endError) throw this.endError;
    await this.link.call('launch', { ids, request });
    for (const id of ids) if (this.evaluators.has(id)) this.evaluators.set(id, true);
  }

  kill(evaluatorId: string): void {
    if (this.endError) {
      this.exited(evaluatorId, lostWith(this.endError));
      return;
    }
    this.evaluators.set(evaluatorId, this.evaluators.get(evaluatorId) ?? false);
    this.killed.add(evaluatorId);
    this.link.tell('stop', { evaluatorId });
  }

  offers(command: OfferCommand): void {
    if (command.type !== 'decline') this.wantsOffers = command.type === 'subscribe';
    if (this.endError) this.listeners.offer({ type: 'failed', error: recordError(this.endError) });
    else this.link.tell('offers', command);
  }

  redirect(move: DriverMove): void {
    this.subscription = { ...this.subscription, boot: { ...this.subscription.boot, ...move } };
    if (move.attempt > 0) this.subscribe();
  }

  async close(): Promise<void> {
    const status = this.feed.latest;
    // A call, so that it is repeated on a new link, ahead of the one below.
    if (status && !this.endError) this.link.call('publish', { status }).catch(() => {});
    // A master that never hears this takes the driver for dead, so one that is away is worth waiting for.
    if (!this.endError)
      await waitAtMost(Math.max(this.masterTimeoutMs, LOG_END_TIMEOUT_MS), this.link.call('unsubscribe', {}));
    await waitAtMost(LOG_END_TIMEOUT_MS, this.following);
    this.link.close();
  }

  private subscribe(): void {
    if (this.endError) return;
    const { boot } = this.subscription;
    const subscription = {
      ...this.subscription,
      boot: { ...boot, driver: { ...boot.driver, host: boot.driver.host || (this.ownHost ?? '') } },
      subscribedBefore: this.phase === 'subscribed',
      running: [...this.evaluators].flatMap(([id, granted]) => (granted ? id : [])),
    };
    this.link.introduce('subscribe', subscription).then(
      (running) => {
        this.phase = 'subscribed';
        this.subscribed.resolve();
        // After the launches that were repeated, so that none of them is granted only after its kill.
        const unwanted = running.filter((id) => !this.evaluators.has(id));
        for (const evaluatorId of [...this.killed, ...unwanted]) this.link.tell('stop', { evaluatorId });
        if (this.wantsOffers) this.link.tell('offers', { type: 'subscribe' });
      },
      (error) => this.end(error),
    );
  }

  private async followLog(): Promise<void> {
    for await (const lines of logPages(this.link, this.subscription.id, { follow: true })) {
      for (const { source, text } of lines) this.listeners.output(source, text);
    }
  }

  private handle(event: ToSubscriber): void {
    if (event.type === 'offer') this.listeners.offer(event.event);
    else if (event.type === 'watch') this.feed.turn(event.on);
    else if (event.type === 'over') this.end(reviveError(event.error));
    else {
      const { evaluatorId, exit } = event;
      this.link.tell('acknowledge', { evaluatorId });
      // An update may come more than once, and only the first finds its evaluator.
      if (this.evaluators.has(evaluatorId)) this.exited(evaluatorId, exit);
    }
  }

  private exited(evaluatorId: string, exit: Exit): void {
    this.evaluators.delete(evaluatorId);
    this.killed.delete(evaluatorId);
    this.listeners.exit(evaluatorId, exit);
  }

  /** The job is over on the master, or no master can be found: every evaluator counts as lost. */
  private end(error: Error): void {
    if (this.endError) return;
    this.endError = error;
    this.subscribed.reject(error);
    this.listeners.offer({ type: 'failed', error: recordError(error) });
    for (const id of [...this.evaluators.keys()]) this.exited(id, lostWith(error));
  }
}

async function waitAtMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([work?.catch(() => {}), sleep(ms, undefined, { ref: false })]);
}

function lostWith({ message }: Error): Exit {
  const status = { state: 'lost', reason: 'job-ended', source: 'master' } as const;
  return { reason: `was lost with its job: ${message}`, clean: false, silent: true, status };
}
