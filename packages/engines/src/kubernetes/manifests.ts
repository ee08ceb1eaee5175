/** The objects of a run. They go to kubectl as JSON, so no text of the user's can become structure. */

import { closingTimeMs } from '@shoal/task';
import type { EngineOptions } from '../engine.ts';
import { POD_SCRIPT, SECRET_FOLDER } from './pod-script.ts';

export interface KubernetesOptions extends EngineOptions {
  readonly image?: string;
  readonly context?: string;
  readonly namespace?: string;
  /** A file with a strategic merge patch for every Pod. */
  readonly podPatch?: string;
  /** Of the head's Pod. */
  readonly driverCpus?: number;
  readonly driverMemoryMb?: number;
  /** How long the Pods go on without a heartbeat from the command. */
  readonly orphanTimeoutMs?: number;
}

export interface PodTemplate {
  readonly metadata: object;
  readonly spec: object;
}

export interface Manifest {
  readonly metadata: object;
  readonly [field: string]: unknown;
}

export const RUN_LABEL = 'app.kubernetes.io/instance';
export const ROLE_LABEL = 'app.kubernetes.io/component';
export const REGION_LABEL = 'topology.kubernetes.io/region';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';

/** The Pods are made before the job's own `graceMs` is known. Each ends by itself, so Kubernetes only needs a bound. */
const LONGEST_OWN_GRACE_MS = 600_000;

export function headPod(name: string, options: KubernetesOptions): PodTemplate {
  const { driverCpus: cpus, driverMemoryMb: memoryMb, image, graceMs } = options;
  const { metadata, spec } = pod(name, 'head', { cpus, memoryMb, image, graceMs }, []);
  // The job cannot outlive this Pod, so an autoscaler should not move it.
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false' };
  return { metadata: { ...metadata, annotations }, spec: { ...spec, restartPolicy: 'Never' } };
}

export function workerPod(name: string, options: KubernetesOptions, headIp: string): PodTemplate {
  const { metadata, spec } = pod(name, 'worker', options, [
    { name: 'HEAD_IP', value: headIp },
    { name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
    { name: 'MILLI_CPUS', valueFrom: { resourceFieldRef: { resource: 'limits.cpu', divisor: '1m' } } },
    { name: 'MEMORY_MB', valueFrom: { resourceFieldRef: { resource: 'limits.memory', divisor: '1Mi' } } },
  ]);
  const labelSelector = { matchLabels: labels(name, 'worker') };
  const spread = { topologyKey: 'kubernetes.io/hostname', maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' };
  // By default, a Pod on a dead node is not replaced for five minutes.
  const shortToleration = { operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 10 };
  const tolerations = ['not-ready', 'unreachable'].map((taint) => ({
    key: `node.kubernetes.io/${taint}`,
    ...shortToleration,
  }));
  return { metadata, spec: { ...spec, tolerations, topologySpreadConstraints: [{ ...spread, labelSelector }] } };
}

/** Owns the run's other objects, and is deleted as soon as its one Pod has ended. */
export function headJob(name: string, template: PodTemplate): Manifest {
  const spec = { backoffLimit: 0, ttlSecondsAfterFinished: 0, template };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, labels: labels(name) }, spec };
}

export function secret(name: string, jobUid: string, data: object, ownName = name): Manifest {
  const metadata = { ...owned(name, jobUid), name: ownName };
  return { apiVersion: 'v1', kind: 'Secret', metadata, immutable: true, data };
}

/** Shoal's native part has a Secret of its own, since one holds at most 1 MiB. */
export function nativeName(name: string): string {
  return `${name}-native`;
}

/** Unlike a Job, a ReplicaSet replaces a Pod at once, however often. */
export function workerSet(name: string, jobUid: string, replicas: number, template: PodTemplate): Manifest {
  const spec = { replicas, selector: { matchLabels: labels(name, 'worker') }, template };
  return { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: owned(name, jobUid), spec };
}

/** Meets the "restricted" Pod Security Standard. */
function pod(name: string, role: string, options: KubernetesOptions, env: object[]): PodTemplate {
  const { cpus = 1, memoryMb = 1024, image = `node:${Number.parseInt(process.versions.node, 10)}-slim` } = options;
  const { graceMs = LONGEST_OWN_GRACE_MS } = options;
  const size = { cpu: `${Math.ceil(cpus * 1000)}m`, memory: `${memoryMb}Mi` };
  const container = {
    name: 'shoal',
    image,
    command: ['node', '-e', POD_SCRIPT, `pod-${role}`],
    env,
    resources: { requests: size, limits: size },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [
      { name: 'shoal', mountPath: SECRET_FOLDER, readOnly: true },
      { name: 'tmp', mountPath: '/tmp' },
    ],
  };
  const spec = {
    containers: [container],
    volumes: [
      {
        name: 'shoal',
        projected: { sources: [name, nativeName(name)].map((source) => ({ secret: { name: source } })) },
      },
      { name: 'tmp', emptyDir: {} },
    ],
    securityContext: { runAsNonRoot: true, runAsUser: 1000, seccompProfile: { type: 'RuntimeDefault' } },
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // The head waits for the job for one grace time, and then closes it.
    terminationGracePeriodSeconds: Math.ceil((graceMs + closingTimeMs(graceMs)) / 1000),
  };
  return { metadata: { labels: labels(name, role) }, spec };
}

function labels(name: string, role?: string): Record<string, string | undefined> {
  return { 'app.kubernetes.io/name': 'shoal', [RUN_LABEL]: name, [ROLE_LABEL]: role };
}

function owned(name: string, uid: string): object {
  return { name, labels: labels(name), ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid }] };
}
