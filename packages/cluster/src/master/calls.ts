import { groupBy, ShoalError } from '@shoal/base';
import type { Answer, PeerConnection, ToSubscriber, ToWorker } from '../protocol/messages.ts';
import type { Method, Params } from '../protocol/schemas.ts';
import { checkParams } from '../protocol/schemas.ts';
import type { Role } from '../protocol/views.ts';
import { AttachedJob } from './jobs/attached-job.ts';
import { refusalOf } from './jobs/live-job.ts';
import type { Principal } from './principals.ts';
import { describeJob, snapshotOf, summarizeCluster, summarizeJob, summarizeMaster } from './summaries.ts';
import type { Term } from './term.ts';

/** One link or one REST request. */
export interface Caller {
  readonly term: Term;
  readonly principal: Principal;
  /** Aborted when the caller has gone. */
  readonly signal: AbortSignal;
  readonly connection?: PeerConnection<ToWorker | ToSubscriber>;
  workerId?: string;
  job?: AttachedJob;
  /** Set while `subscribe` is running. The calls that follow it wait. */
  subscribing?: Promise<string[]>;
}

type Handlers<Methods extends Method> = {
  [M in Methods]: (caller: Caller, params: Params<M>) => Answer<M> | Promise<Answer<M>>;
};
type WorkerMethod = 'register' | 'report' | 'getBundle' | 'leave';
type DriverMethod = 'launch' | 'stop' | 'acknowledge' | 'offers' | 'publish' | 'unsubscribe';

const USER_CALLS: Handlers<Exclude<Method, WorkerMethod | DriverMethod>> = {
  master: ({ term }) => summarizeMaster(term),
  workers: ({ term }) => term.workers.list(),
  jobs: ({ term }) => Array.from(term.jobs.all.values(), (record) => summarizeJob(term, record)),
  overview: ({ term, principal }) => summarizeCluster(term, principal),
  metrics({ term }, { tier, prefix }) {
    term.sample();
    return term.history.query(Date.now(), tier, prefix);
  },
  hasBundle: ({ term }, { id }) => term.bundles.files.has(id),
  putBundle: async ({ term }, { id, bytes }) => void (await term.bundles.put(id, bytes)),
  submit: async ({ term, principal }, { id, settings }) =>
    summarizeJob(term, await term.jobs.add(id, principal.name, settings)),
  job: ({ term, principal }, { job }) => describeJob(term, term.jobs.find(job, principal)),
  snapshot: ({ term, principal }, { job }) => snapshotOf(term, term.jobs.find(job, principal)),
  async wait({ term, principal, signal }, { job }) {
    const record = term.jobs.find(job, principal);
    await term.jobs.ended(record.id, signal);
    return { job: summarizeJob(term, record), json: term.jobs.resultOf(record.id), error: record.error };
  },
  async kill({ term, principal, signal }, { job }) {
    const record = term.jobs.find(job, principal);
    term.jobs.live.get(record.id)?.kill(principal.name);
    await term.jobs.ended(record.id, signal);
    return summarizeJob(term, record);
  },
  async restart(caller, { job, id }) {
    const { term, principal } = caller;
    if (term.jobs.all.has(id)) return summarizeJob(term, term.jobs.find(id, principal));
    const record = term.jobs.find(job, principal);
    if (record.attachment) {
      throw new ShoalError(
        'INVALID_ARGUMENT',
        `the driver of job ${job} is a process of its owner's: restart it there`,
      );
    }
    // Fails before the old job is killed if its code is gone, and otherwise leaves a copy on this master's disk.
    await term.bundles.read(record.settings.bundle);
    // Once the old job is being killed, the new one must follow even if the caller leaves.
    await USER_CALLS.kill({ ...caller, signal: term.signal }, { job: record.id });
    return summarizeJob(term, await term.jobs.add(id, record.principal, record.settings));
  },
  async logs({ term: { jobs, context }, principal, signal }, { job, cursor, follow }) {
    const { id } = jobs.find(job, principal);
    for (;;) {
      const page = await context.logs.read(id, cursor);
      const atEnd = context.logs.isEnd(id, page.cursor);
      const complete = atEnd && !jobs.live.has(id);
      if (page.lines.length > 0 || complete || !follow) return { ...page, atEnd, complete };
      cursor = page.cursor;
      if (atEnd) await jobs.onceLogged(id, signal);
    }
  },
  subscribe(caller, subscription) {
    caller.subscribing = subscribe(caller, subscription).finally(() => {
      caller.subscribing = undefined;
    });
    return caller.subscribing;
  },
};

async function subscribe(caller: Caller, subscription: Params<'subscribe'>): Promise<string[]> {
  const { term, principal, signal } = caller;
  const { id, settings, boot, isolation, failoverMs, subscribedBefore } = subscription;
  if (caller.job && caller.job.record.id !== id) throw new ShoalError('INVALID_ARGUMENT', 'a link serves one job');
  const record = subscribedBefore
    ? term.jobs.find(id, principal)
    : await term.jobs.add(id, principal.name, settings, { setup: { boot, isolation }, failoverMs });
  const job = term.jobs.live.get(record.id);
  if (!(job instanceof AttachedJob)) throw refusalOf(record);
  const connection = caller.connection as PeerConnection<ToSubscriber>;
  const running = job.subscribe(connection, subscription);
  caller.job = job;
  if (signal.aborted) job.disconnected(connection);
  return running;
}

const WORKER_CALLS: Handlers<WorkerMethod> = {
  register(caller, registration): undefined {
    const { term, principal } = caller;
    const { id } = registration;
    const connection = caller.connection as PeerConnection<ToWorker>;
    if ((caller.workerId ?? id) !== id) throw new ShoalError('INVALID_ARGUMENT', 'a link serves one worker');
    term.workers.register(principal.name, connection, registration);
    caller.workerId = id;
    for (const jobId of registration.jobs) {
      const job = term.jobs.live.get(jobId);
      if (job) job.workerRegistered(id);
      else connection.send({ type: 'jobEnded', jobId });
    }
  },
  report(caller, { number, lines, exits }): undefined {
    const { jobs, processes } = caller.term;
    const workerId = workerOf(caller);
    for (const [jobId, ofJob] of groupBy(lines, ([jobId]) => jobId)) {
      const batch = ofJob.map(([, ...line]) => line);
      jobs.log(jobId, workerId, number, batch);
    }
    for (const [jobId, id, exit] of exits) processes.ended(workerId, [jobId, id], exit);
  },
  getBundle: ({ term }, { id }) => term.bundles.read(id),
  leave: (caller) => void caller.term.workers.leave(workerOf(caller)),
};

const DRIVER_CALLS: Handlers<DriverMethod> = {
  launch: async (caller, params) => void (await jobOf(caller).launch(params)),
  stop: (caller, { evaluatorId }) => void jobOf(caller).evaluators.kill(evaluatorId),
  acknowledge: (caller, { evaluatorId }) => void jobOf(caller).acknowledge(evaluatorId),
  offers: (caller, command) => void jobOf(caller).evaluators.offers(command),
  publish: (caller, { status }) => void jobOf(caller).status.publish(status),
  unsubscribe: (caller) => void jobOf(caller).unsubscribe(),
};

const HANDLERS: Handlers<Method> = { ...USER_CALLS, ...WORKER_CALLS, ...DRIVER_CALLS };

/** Throws unless the caller may make this call, now. */
export function admitCall({ principal, job }: Pick<Caller, 'principal' | 'job'>, method: Method): void {
  const needed: Role = method in WORKER_CALLS ? 'worker' : 'user';
  if (principal.role !== 'admin' && principal.role !== needed) {
    throw new ShoalError(
      'UNAUTHORIZED',
      `${principal.name} has the role ${principal.role}, which may not call ${method}`,
    );
  }
  if (method in USER_CALLS && !job) principal.spend();
}

/** Answers only once the state that the answer rests on is durable. */
export async function answerCall<M extends Method>(caller: Caller, method: M, params: unknown): Promise<Answer<M>> {
  const { term } = caller;
  if (caller.subscribing) await caller.subscribing;
  term.signal.throwIfAborted();
  admitCall(caller, method);
  const answer = await HANDLERS[method](caller, checkParams(method, params));
  await term.records.durable();
  return answer;
}

function workerOf({ workerId }: Caller): string {
  if (workerId === undefined) throw new ShoalError('INVALID_ARGUMENT', 'a worker must register first');
  return workerId;
}

function jobOf({ job }: Caller): AttachedJob {
  if (!job) throw new ShoalError('INVALID_ARGUMENT', 'a driver must subscribe first');
  return job;
}
