import { setTimeout as sleep } from 'node:timers/promises';
import { deferred, interruptible, messageOf } from '@shoal/base';
import { packNativePart, packRuntime } from '@shoal/bundle/runtime';
import { ENGINE_WAIT_MS, type Engine, type RunContext } from '../engine.ts';
import { engineError } from '../engine-error.ts';
import { Kubectl } from './kubectl.ts';
import {
  headJob,
  headPod,
  type KubernetesOptions,
  nativeName,
  type PodTemplate,
  RUN_LABEL,
  secret,
  workerPod,
  workerSet,
} from './manifests.ts';
import { NodeLocations } from './node-locations.ts';
import { type HeadPorts, headPorts, type PodBoot } from './pod.ts';
import { isHead, type Pod, type Problem, problemOfEvent, problemOfPod, type WarningEvent } from './problems.ts';
import { TraceCopy } from './trace-copy.ts';
import { Tunnel } from './tunnel.ts';

const SECRET_BYTES = 2 ** 20;
const DEFAULT_ORPHAN_MS = 60_000;

/** The head is a Pod, since Pods may have no way to dial this process. */
export class Kubernetes implements Engine {
  readonly workers: number;
  readonly startTimeoutMs = 600_000;
  private readonly reported = new Set<string>();
  private readonly explained = deferred();
  private readonly headPorts: HeadPorts;
  private trace: TraceCopy | undefined;
  private removal: string[] | undefined;

  constructor(
    private readonly options: KubernetesOptions,
    private readonly run: RunContext,
  ) {
    this.workers = options.nodes ?? 1;
    this.headPorts = headPorts(options.ports);
  }

  async describe(): Promise<string> {
    const { options, workers } = this;
    const { name } = this.run;
    const items = [
      headJob(name, await this.patch(headPod(name, options))),
      secret(name, '(the Job)', { boot: '(the token)', archive: '(Shoal)' }),
      workerSet(name, '(the Job)', workers, await this.patch(workerPod(name, options, "(the Job's Pod)"))),
      secret(name, '(the Job)', { native: '(koffi)' }, nativeName(name)),
    ].map((item) => ({ ...item, metadata: { ...item.metadata, namespace: options.namespace } }));
    return JSON.stringify({ apiVersion: 'v1', kind: 'List', items }, undefined, 2);
  }

  async start(): Promise<string> {
    const { run, options } = this;
    const { name, token, signal } = run;
    const { ports, trace, orphanTimeoutMs = DEFAULT_ORPHAN_MS } = options;
    const [kubectl, archive, native, template] = await Promise.all([
      Kubectl.open(run, options),
      packRuntime(),
      this.packNativePart(),
      this.patch(headPod(name, options)),
    ]);
    await kubectl.logIn();
    const objects = [`job/${name}`, `replicaset/${name}`, `secret/${name}`, `secret/${nativeName(name)}`];
    const removal = kubectl.command(
      'delete',
      ...objects,
      '--ignore-not-found',
      '--cascade=foreground',
      '--timeout=30s',
    );
    run.tools.registerCleanup({ command: removal });
    const uid = await kubectl.create(headJob(name, template)).catch(async (error) => {
      // A request whose answer was lost may still have been carried out.
      await run.tools.run(removal, '', AbortSignal.timeout(ENGINE_WAIT_MS)).catch(() => {});
      throw error;
    });
    this.removal = removal;
    const podBoot: PodBoot = { name, token, cwd: process.cwd(), ports, orphanTimeoutMs, traced: trace !== undefined };
    const boot = Buffer.from(JSON.stringify(podBoot));
    await kubectl.create(secret(name, uid, { boot: boot.toString('base64'), archive: archive.toString('base64') }));
    await kubectl.create(secret(name, uid, { native }, nativeName(name)));

    const tunnel = new Tunnel(run, kubectl, this.headPorts, orphanTimeoutMs);
    const { metadata, status } = await interruptible(this.watch(kubectl, tunnel), { signal }, () => '');
    tunnel.keepOpen(metadata.name).catch((error) => run.fail(error));
    const worker = await this.patch(workerPod(name, options, status.podIP as string));
    await kubectl.create(workerSet(name, uid, this.workers, worker));
    const master = await interruptible(tunnel.opened, { signal }, () => '');
    this.trace = trace && new TraceCopy(trace.path, tunnel.control);
    this.trace?.ended.catch((error) => run.fail(error));
    return master;
  }

  async explainLoss(): Promise<void> {
    await Promise.race([this.explained.promise, sleep(ENGINE_WAIT_MS, undefined, { ref: false })]);
  }

  async collect(): Promise<void> {
    await this.trace?.finish();
  }

  async stop(): Promise<void> {
    if (this.removal) await this.run.tools.run(this.removal, '', AbortSignal.timeout(40_000));
  }

  private async packNativePart(): Promise<string | undefined> {
    const archive = await packNativePart();
    if (archive.length <= SECRET_BYTES) return archive.toString('base64');
    this.run.note(
      "Pods get no shared memory: koffi's builds for several cpus do not fit in a Secret, so install only one",
    );
    return undefined;
  }

  /** Reports problems and finds locations until the run ends. Resolves with the head's Pod once that runs. */
  private watch(kubectl: Kubectl, tunnel: Tunnel): Promise<Pod> {
    const { run } = this;
    const head = deferred<Pod>();
    // `keepOpen` reports a head that is out of reach.
    const locations = new NodeLocations(run, kubectl, (...place) =>
      tunnel.control.call('locate', place).catch(() => {}),
    );
    const onPod = (pod: Pod): void => {
      this.report(problemOfPod(pod), isHead(pod));
      locations.locate(pod);
      if (isHead(pod) && pod.status.phase === 'Running' && pod.status.podIP) head.resolve(pod);
    };
    const onEvent = (event: WarningEvent): void => this.report(problemOfEvent(event, run.name), false);
    kubectl.watch(['pods', `--selector=${RUN_LABEL}=${run.name}`], onPod).catch((error) => run.fail(error));
    kubectl
      .watch(['events', '--field-selector=type=Warning'], onEvent)
      .catch((error) => run.note(`a refused Pod will go unexplained: ${messageOf(error)}`));
    return head.promise;
  }

  private report(problem: Problem | undefined, ofHead: boolean): void {
    if (!problem) return;
    const { run, reported } = this;
    const { subject, detail, kind } = problem;
    const text = `${subject}: ${detail}`;
    if (kind === 'loss' && ofHead) run.fail(engineError(`the master and the driver are lost with ${text}`));
    else if (kind === 'fault' && !run.started) run.fail(engineError(text));
    else {
      // A thousand Pods that wait for the same reason are reported once.
      const key = kind === 'wait' ? detail : text;
      if (!reported.has(key)) run.note(text);
      reported.add(key);
      if (kind !== 'wait') this.explained.resolve();
    }
  }

  private async patch(template: PodTemplate): Promise<PodTemplate> {
    const { podPatch } = this.options;
    if (podPatch === undefined) return template;
    const command = ['kubectl', 'patch', '--local', '--filename=-', `--patch-file=${podPatch}`, '--output=json'];
    const pod = JSON.stringify({ apiVersion: 'v1', kind: 'Pod', ...template });
    const { metadata, spec } = JSON.parse(await this.run.tools.run(command, pod));
    return { metadata, spec };
  }
}
