import { ShoalError } from '@shoal/base';
import { DriverSupervisor, type JobOutcome, type Provider, type RuntimeContext, type StatusRelay } from '@shoal/driver';
import type { Exit } from '@shoal/host';
import { closingTimeMs, DEFAULT_GRACE_MS, interruptTimeMs } from '@shoal/task';
import type { ErrorRecord } from '@shoal/wire';
import { LIMITS } from '../../limits.ts';
import { isDriverId } from '../../protocol/job-id.ts';
import { FAILOVER_SILENCE_MS, SILENCE_MS, type StartOrder } from '../../protocol/messages.ts';
import type { EvaluatorSetup } from '../../protocol/schemas.ts';
import { check, SETTINGS, SETUP } from '../../protocol/schemas.ts';
import type { Placement } from '../process-table.ts';
import { JobEvaluators } from './job-evaluators.ts';
import { type Ending, type JobRecord, type JobServices, livePrefix } from './job-record.ts';
import { failure, LiveJob } from './live-job.ts';

const DEFAULT_DRIVER = { cpus: 0, memoryMb: 128 };

/** A job whose driver runs on a worker. The master is its supervisor, and starts a new driver when one dies. */
export class SubmittedJob extends LiveJob {
  readonly supervisor: DriverSupervisor;
  readonly status: StatusRelay;
  private driverRequest: string | undefined;

  constructor(record: JobRecord, services: JobServices) {
    super(record, services);
    this.supervisor = new DriverSupervisor({
      store: services.records.store,
      prefix: livePrefix(record.id),
      runtime: { open: async (context) => this.provide(context) },
      output: (_, line) => services.note(record.id, line),
      onWarning: (message) => services.note(record.id, message),
      livenessTimeoutMs: FAILOVER_SILENCE_MS,
    });
    this.status = this.supervisor.status;
  }

  override get stopping(): boolean {
    return super.stopping || this.supervisor.ended;
  }

  private get driverId(): string {
    return `driver-${this.supervisor.attempt + 1}`;
  }

  private get hasDriver(): boolean {
    return this.services.processes.has(this.record.id, this.driverId);
  }

  private get graceMs(): number {
    return this.record.settings.graceMs ?? DEFAULT_GRACE_MS;
  }

  begin(): void {
    this.supervisor.outcome.then(() =>
      this.hasDriver ? this.finishWithin(closingTimeMs(this.graceMs)) : this.finishWithOutcome(),
    );
    if (!this.hasDriver) this.startDriverOrEnd();
    else if (this.aborted) this.stop();
    else this.countRun();
  }

  override describeWait(): string | undefined {
    return this.driverRequest ? this.services.allocator.describeWait(this.driverRequest) : super.describeWait();
  }

  override abandon(): void {
    super.abandon();
    this.supervisor.detach();
  }

  protected stop(): void {
    this.supervisor.interrupt();
    if (this.hasDriver && this.supervisor.ended) this.finishWithin(closingTimeMs(this.graceMs));
    else if (this.hasDriver) this.finishWithin(interruptTimeMs(this.graceMs));
    else this.finishWithOutcome();
  }

  protected override processFor(placement: Placement): StartOrder['process'] {
    if (!isDriverId(placement.id)) return super.processFor(placement);
    const { id: jobId, keeperToken, settings } = this.record;
    const { args, isolation, plaintext, restarts, graceMs, env, nodeFlags, inspectTask, cpuProf } = settings;
    const options = { args, isolation, plaintext, restarts, graceMs, env, nodeFlags, inspectTask, cpuProf };
    const { exposed } = this.services;
    return {
      driver: { ...this.supervisor.credentials, jobId, keeperToken, options, exposed, livenessTimeoutMs: SILENCE_MS },
    };
  }

  /** A driver that listens on every interface is reached at its worker's address. */
  protected override evaluatorSetup(): EvaluatorSetup {
    const { boot, isolation } = super.evaluatorSetup();
    const { processes, workers } = this.services;
    const host = boot.driver.host || workers.addressOf(processes.workerOf(this.record.id, this.driverId) ?? '');
    return { isolation, boot: { ...boot, driver: { ...boot.driver, host } } };
  }

  protected override onExit(id: string, exit: Exit): void {
    if (!isDriverId(id)) super.onExit(id, exit);
    if (id !== this.driverId) return;
    this.services.allocator.unsubscribe(this.record.id);
    if (!this.supervisor.ended) {
      this.record.lastDeath = exit.reason;
      this.save();
    }
    this.startDriverOrEnd();
  }

  private provide(context: RuntimeContext): Provider {
    const setup = check(SETUP, context);
    this.adoptGrace(setup.boot.graceMs);
    const moved = (): void => this.redirectAll();
    this.evaluators = new JobEvaluators(this.record, setup, { ...context, moved }, this.services);
    return this.evaluators;
  }

  /** The job's own option is known only once a driver has loaded it. */
  private adoptGrace(graceMs = DEFAULT_GRACE_MS): void {
    if (graceMs === this.graceMs) return;
    this.record.settings = check(SETTINGS, { ...this.record.settings, graceMs });
    this.save();
  }

  protected override redirect(workerId: string): void {
    const { id: jobId, settings } = this.record;
    const { graceMs } = settings;
    if (graceMs !== undefined) this.services.workers.send(workerId, { type: 'grace', jobId, graceMs });
    // A driver's address is valid only while it runs, and once it has opened the provider.
    if (this.hasDriver && this.evaluators?.setup.boot.attempt === this.supervisor.attempt) super.redirect(workerId);
  }

  /** For when there is no driver. */
  private startDriverOrEnd(): void {
    const { supervisor, record } = this;
    if (supervisor.ended || this.aborted) {
      this.finishWithOutcome();
      return;
    }
    const restarts = record.settings.restarts ?? supervisor.restarts;
    const death = `the driver ${record.lastDeath ?? 'died'}`;
    if (record.runs > restarts) {
      const count =
        restarts > 0 ? `, and has been restarted ${restarts === 1 ? 'once' : `${restarts} times`} already` : '';
      this.finish(failure('failed', new ShoalError('DRIVER_FAILED', death + count)));
    } else if (supervisor.attempt < record.runs) {
      if (record.runs > 0) this.services.note(record.id, `${death}: restart ${record.runs} of ${restarts}`);
      supervisor.nextDriver().then(
        () => this.requestDriver(),
        (error) => this.finish(failure('failed', error)),
      );
    } else this.requestDriver();
  }

  private requestDriver(): void {
    if (!this.active || this.aborted) return;
    const { allocator, processes, note } = this.services;
    const { id: jobId, settings } = this.record;
    const { cpus = DEFAULT_DRIVER.cpus, memoryMb = DEFAULT_DRIVER.memoryMb } = settings.driver ?? {};
    this.driverRequest = allocator.request(
      {
        jobId,
        priority: settings.priority ?? 0,
        count: 1,
        each: { cpus, memoryMb },
        isDriver: true,
        native: settings.native,
      },
      {
        granted: (holdings) => {
          this.driverRequest = undefined;
          // A failed write ends this master's lead, which is all that can be done about it.
          processes.start([this.driverId], holdings).catch(() => {});
          this.countRun();
        },
        refused: (error) => this.finish(failure('failed', error)),
        notice: (text) => note(jobId, `the driver is ${text}`),
      },
    );
  }

  private countRun(): void {
    if (this.record.runs > this.supervisor.attempt) return;
    Object.assign(this.record, { state: 'running', runs: this.supervisor.attempt + 1 });
    this.save();
  }

  private finishWithin(timeoutMs: number): void {
    if (!this.active) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.services.note(this.record.id, `the job did not close within ${timeoutMs} ms, so what is left is killed`);
      this.finishWithOutcome();
    }, timeoutMs);
  }

  private finishWithOutcome(): void {
    if (this.driverRequest) this.services.allocator.cancel(this.driverRequest);
    const end = (outcome: JobOutcome | undefined): void => {
      if (outcome && 'json' in outcome) this.finish(success(String(outcome.json)));
      else if (outcome && !this.aborted) this.finish(failedWith(outcome.error));
      else this.finish(this.abortedEnding());
    };
    if (this.supervisor.ended) this.supervisor.outcome.then(end);
    else end(undefined);
  }
}

/** An error may carry data, of which a master keeps no more than of a result. */
function failedWith(error: ErrorRecord): Ending {
  const fits = Buffer.byteLength(JSON.stringify(error)) <= LIMITS.resultBytes;
  return { state: 'failed', error: fits ? error : { ...error, encoded: undefined, cause: undefined } };
}

function success(json: string): Ending {
  const bytes = Buffer.byteLength(json);
  if (bytes <= LIMITS.resultBytes) return { state: 'succeeded', json };
  const problem = `the result has ${bytes} bytes as JSON, and a master keeps at most ${LIMITS.resultBytes}`;
  return failure('failed', new ShoalError('LIMIT_EXCEEDED', problem));
}
