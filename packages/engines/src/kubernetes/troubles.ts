/** Finds what has gone wrong in Pods and Events, in Kubernetes' own words. */
import { ROLE_LABEL } from './manifests.ts';

interface Words {
  readonly reason?: string;
  readonly message?: string;
}

interface ContainerState {
  readonly waiting?: Words;
  readonly terminated?: Words & { readonly exitCode: number };
}

export interface Pod {
  readonly metadata: { name: string; labels: Record<string, string | undefined>; deletionTimestamp?: string };
  readonly spec: { readonly nodeName?: string };
  readonly status: Words & {
    readonly phase?: string;
    readonly podIP?: string;
    readonly conditions?: readonly (Words & { type: string; status: string })[];
    readonly containerStatuses?: readonly { name: string; state?: ContainerState; lastState?: ContainerState }[];
  };
}

export interface WarningEvent extends Words {
  readonly involvedObject: { readonly kind: string; readonly name: string };
}

export interface Trouble {
  /** Such as 'Pod shoal-train-1a2b3c4d-x7k2p'. */
  readonly subject: string;
  readonly words: string;
  /** A `wait` may pass by itself. A `fault` ends a run that is starting, and a `loss` of the head any run. */
  readonly kind: 'wait' | 'fault' | 'loss';
}

const STARTING = ['ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'];

export function isHead({ metadata }: Pod): boolean {
  return metadata.labels[ROLE_LABEL] === 'head';
}

export function troubleOfPod(pod: Pod): Trouble | undefined {
  const { metadata, status } = pod;
  const trouble = (kind: Trouble['kind'], { reason, message }: Words): Trouble => ({
    subject: `Pod ${metadata.name}`,
    words: [reason, message?.trim()].filter(Boolean).join(': '),
    kind,
  });
  const condition = (type: string, value: string): Words | undefined =>
    status.conditions?.find((each) => each.type === type && each.status === value);
  const { state, lastState } = status.containerStatuses?.find(({ name }) => name === 'shoal') ?? {};
  const end = state?.terminated ?? lastState?.terminated;

  if (status.phase === 'Failed' && status.reason) return trouble('loss', status);
  if (end && (!metadata.deletionTimestamp || end.reason === 'OOMKilled')) {
    const reason = `${end.reason} (exit code ${end.exitCode})`;
    return trouble(isHead(pod) ? 'loss' : 'fault', { reason, message: end.message });
  }
  if (metadata.deletionTimestamp)
    return trouble('loss', condition('DisruptionTarget', 'True') ?? { reason: 'deleted' });
  // Once the head has the image, a worker's failure to pull it may be no more than a busy registry.
  if (state?.waiting && !STARTING.includes(state.waiting.reason ?? '')) {
    return trouble(isHead(pod) ? 'fault' : 'wait', state.waiting);
  }
  const unscheduled = condition('PodScheduled', 'False');
  return unscheduled && trouble('wait', unscheduled);
}

/** Only what no Pod's status shows. */
export function troubleOfEvent(event: WarningEvent, runName: string): Trouble | undefined {
  const { involvedObject, reason = '', message = '' } = event;
  if (!involvedObject.name?.startsWith(runName)) return undefined;
  if (!['FailedCreate', 'FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox'].includes(reason))
    return undefined;
  // The Secret names the Job as its owner, so it comes a moment after the Job's Pod.
  if (message.includes(`secret "${runName}" not found`)) return undefined;
  const refused = reason === 'FailedCreate' && /forbidden|invalid|denied/.test(message);
  const subject = `${involvedObject.kind} ${involvedObject.name}`;
  return { subject, words: `${reason}: ${message}`, kind: refused ? 'fault' : 'wait' };
}
