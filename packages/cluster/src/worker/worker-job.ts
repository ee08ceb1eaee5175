import { rm } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { messageOf } from '@shoal/base';
import { bundleEnvironment, checkPlatform, prepareWorkFolder } from '@shoal/bundle';
import { type DriverBoot, startDriverProcess } from '@shoal/driver';
import { type Exit, HostAgent, NEVER_STARTED } from '@shoal/host';
import { DEFAULT_GRACE_MS, EVICTABLE } from '@shoal/task';
import { isDriverId } from '../protocol/job-id.ts';
import { JOB_IDENTITY, type StartOrder, type ToWorker } from '../protocol/messages.ts';
import { DRIVER_SOURCE } from '../protocol/views.ts';

/** What a job needs of its worker. */
export interface WorkerContext {
  readonly place: { readonly host: string; readonly location: string; readonly machine: string };
  /** In place of the job's own, since the firewall is this host's. */
  readonly ports?: string;
  readonly trace?: DriverBoot['trace'];
  readonly masters: Pick<DriverBoot['supervisor'], 'addresses' | 'giveUpAfterMs'>;
  /** The master's host, as this worker reaches it. */
  masterHost(): string;
  workingFolder?(code: string): string | undefined;
  unpack(bundle: string): Promise<string>;
  output(source: string, text: string): void;
  exit(id: string, exit: Exit): void;
}

interface JobProcess {
  /** False while the bundle is being unpacked. */
  launched: boolean;
  /** Set once this worker has killed it. */
  killCause?: Pick<Exit, 'status'> & Partial<Exit>;
}

interface JobFolders {
  /** The unpacked bundle. */
  readonly code: string;
  readonly cwd: string;
}

const KILLED = { status: { state: 'killed', reason: 'kill-requested', source: 'worker' } } as const;
const LOST = { state: 'lost', reason: 'worker-lost', source: 'worker' } as const;

/** One job's driver and evaluators on one worker, and the folder that they work in. */
export class WorkerJob {
  /** The job's own option, once that is known. */
  graceMs = DEFAULT_GRACE_MS;
  private readonly processes = new Map<string, JobProcess>();
  private readonly agent: HostAgent;
  private code: Promise<JobFolders> | undefined;
  private closed = false;
  private readonly deadlines: NodeJS.Timeout[] = [];

  constructor(
    readonly bundle: string,
    private readonly folder: string,
    private readonly worker: WorkerContext,
  ) {
    this.agent = new HostAgent({
      output: worker.output,
      exit: (id, exit) => this.ended(id, exit),
      driverHost: (host) => host || worker.masterHost(),
    });
  }

  async start(order: StartOrder): Promise<void> {
    const [, id] = order.key;
    const jobProcess: JobProcess = { launched: false };
    this.processes.set(id, jobProcess);
    const { graceMs } = 'driver' in order.process ? order.process.driver.options : order.process.boot;
    this.graceMs = graceMs ?? this.graceMs;
    try {
      this.code ??= this.prepare();
      const code = await this.code;
      if (!this.processes.has(id)) return;
      this.launch(order, code);
      jobProcess.launched = true;
    } catch (error) {
      this.code = undefined;
      const status = { state: 'failed', reason: 'start-failed', source: 'worker' } as const;
      this.ended(id, { reason: `could not start: ${messageOf(error)}`, clean: false, status });
    }
  }

  kill(id: string, killCause: JobProcess['killCause'] = KILLED): void {
    const jobProcess = this.processes.get(id);
    if (!jobProcess) return;
    jobProcess.killCause ??= killCause;
    if (jobProcess.launched) this.agent.kill(id);
    else this.ended(id, NEVER_STARTED);
  }

  handle(order: Exclude<ToWorker, { type: 'start' | 'kill' | 'jobEnded' }>): void {
    if (order.type === 'redirect') this.agent.redirect(order.move);
    else if (order.type === 'grace') this.graceMs = order.graceMs;
    else this.evict('was stopped, because its job was killed');
  }

  /** Gives the evaluators notice, and kills all that still runs after `graceMs`. */
  evict(reason: string, graceMs = this.graceMs): void {
    for (const jobProcess of this.processes.values()) jobProcess.killCause ??= { reason, status: LOST };
    this.agent.evict({ drainMs: Math.max(0, graceMs - this.graceMs) });
    this.deadlines.push(setTimeout(() => this.killOverdue(reason, graceMs), graceMs));
  }

  /** Kills what is left, and removes the folder. */
  async close(reason: string): Promise<void> {
    this.closed = true;
    for (const deadline of this.deadlines) clearTimeout(deadline);
    for (const id of [...this.processes.keys()]) this.kill(id, { reason, status: LOST });
    await this.agent.close();
    await rm(this.folder, { recursive: true, force: true });
  }

  private async prepare(): Promise<JobFolders> {
    const { worker } = this;
    const code = await worker.unpack(this.bundle);
    await checkPlatform(code, worker.place.host);
    if (this.closed) throw new Error('its job has ended');
    return { code, cwd: worker.workingFolder?.(code) ?? (await prepareWorkFolder(code, this.folder)) };
  }

  private killOverdue(reason: string, graceMs: number): void {
    for (const [id, jobProcess] of [...this.processes]) {
      // A driver gets no notice, so it is not late.
      if (jobProcess.launched && !isDriverId(id))
        this.worker.output(id, `was killed, because it did not stop within ${graceMs} ms of its notice`);
      this.kill(id, { reason, status: LOST });
    }
  }

  private launch(
    { key: [jobId, id], env: jobEnv, process: wanted }: StartOrder,
    { code, cwd: folder }: JobFolders,
  ): void {
    const { worker } = this;
    const own = { ...bundleEnvironment(code), [EVICTABLE]: '1', PWD: folder };
    // A job must not see the worker's credential.
    const env = { ...process.env, ...jobEnv, ...own, SHOAL_TOKEN: undefined };
    if ('driver' in wanted) {
      const { keeperToken: token, ...given } = wanted.driver;
      const supervisor = { ...worker.masters, token, identity: JOB_IDENTITY + jobId };
      const options = { ...given.options, ports: worker.ports };
      const boot = {
        ...given,
        options,
        supervisor,
        trace: worker.trace,
        moduleUrl: pathToFileURL(code).href,
        bundled: true,
      };
      const driver = startDriverProcess(boot, (text) => worker.output(DRIVER_SOURCE, text), { cwd: folder, env });
      this.agent.adoptDriver(id, driver);
    } else {
      const ports = worker.ports ?? wanted.boot.ports;
      const boot = { ...wanted.boot, ...worker.place, ports, needsPort: true, id };
      this.agent.start(boot, { isolation: wanted.isolation, memoryMb: wanted.heapMb, cwd: folder, env });
    }
  }

  private ended(id: string, exit: Exit): void {
    const jobProcess = this.processes.get(id);
    if (!jobProcess) return;
    this.processes.delete(id);
    const status = { state: exit.clean ? 'finished' : 'failed', reason: 'exited', source: 'evaluator' } as const;
    this.worker.exit(id, { status, ...exit, ...(exit.clean ? {} : jobProcess.killCause) });
  }
}
