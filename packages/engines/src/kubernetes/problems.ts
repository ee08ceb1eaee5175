/** Finds what has gone wrong in Pods and Events, in Kubernetes' own words. */
import { nativeName, ROLE_LABEL } from './manifests.ts';

interface Cause {
  readonly reason?: string;
  readonly message?: string;
}

interface ContainerState {
  readonly waiting?: Cause;
  readonly terminated?: Cause & { readonly exitCode: number };
}

export interface Pod {
  readonly metadata: { name: string; labels: Record<string, string | undefined>; deletionTimestamp?: string };
  readonly spec: { readonly nodeName?: string };
  readonly status: Cause & {
    readonly phase?: string;
    readonly podIP?: string;
    readonly conditions?: readonly (Cause & { type: string; status: string })[];
    readonly containerStatuses?: readonly { name: string; state?: ContainerState; lastState?: ContainerState }[];
  };
}

export interface WarningEvent extends Cause {
  readonly involvedObject: { readonly kind: string; readonly name: string };
}

export interface Problem {
  /** Such as 'Pod shoal-train-1a2b3c4d-x7k2p'. */
  readonly subject: string;
  readonly detail: string;
  /** A `wait` may pass by itself. A `fault` ends a run that is starting, and a `loss` of the head any run. */
  readonly kind: 'wait' | 'fault' | 'loss';
}

const STARTING = ['ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'];

export function isHead({ metadata }: Pod): boolean {
  return metadata.labels[ROLE_LABEL] === 'head';
}

export function problemOfPod(pod: Pod): Problem | undefined {
  const { metadata, status } = pod;
  const problem = (kind: Problem['kind'], { reason, message }: Cause): Problem => ({
    subject: `Pod ${metadata.name}`,
    detail: [reason, message?.trim()].filter(Boolean).join(': '),
    kind,
  });
  const condition = (type: string, value: string): Cause | undefined =>
    status.conditions?.find((each) => each.type === type && each.status === value);
  const { state, lastState } = status.containerStatuses?.find(({ name }) => name === 'shoal') ?? {};
  const end = state?.terminated ?? lastState?.terminated;

  if (status.phase === 'Failed' && status.reason) return problem('loss', status);
  // A deletion ends the container too, and is then the better explanation.
  const crashed = end && (!metadata.deletionTimestamp || end.reason === 'OOMKilled');
  if (crashed) {
    const reason = `${end.reason} (exit code ${end.exitCode})`;
    return problem(isHead(pod) ? 'loss' : 'fault', { reason, message: end.message });
  }
  if (metadata.deletionTimestamp)
    return problem('loss', condition('DisruptionTarget', 'True') ?? { reason: 'deleted' });
  // Once the head has the image, a worker's failure to pull it may be no more than a busy registry.
  if (state?.waiting && !STARTING.includes(state.waiting.reason ?? '')) {
    return problem(isHead(pod) ? 'fault' : 'wait', state.waiting);
  }
  const unscheduled = condition('PodScheduled', 'False');
  return unscheduled && problem('wait', unscheduled);
}

/** Only what no Pod's status shows. */
export function problemOfEvent(event: WarningEvent, runName: string): Problem | undefined {
  const { involvedObject, reason = '', message = '' } = event;
  if (!involvedObject.name?.startsWith(runName)) return undefined;
  if (!['FailedCreate', 'FailedMount', 'FailedAttachVolume', 'FailedCreatePodSandBox'].includes(reason))
    return undefined;
  // The Secrets name the Job as their owner, so they come a moment after the Job's Pod.
  if ([runName, nativeName(runName)].some((name) => message.includes(`secret "${name}" not found`))) return undefined;
  const refused = reason === 'FailedCreate' && /forbidden|invalid|denied/.test(message);
  const subject = `${involvedObject.kind} ${involvedObject.name}`;
  return { subject, detail: `${reason}: ${message}`, kind: refused ? 'fault' : 'wait' };
}
