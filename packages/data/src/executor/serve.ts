import { deferred } from '@shoal/base';
import { defineService, type Task } from '@shoal/task';
import { recordError } from '@shoal/wire';
import { isPayloadList } from '../payload-list.ts';
import { type FromMember, type MemberInput, OPERATORS, type Share, type Steps, type ToMember } from '../protocol.ts';
import { Member } from './member.ts';
import { PartitionCache } from './partition-cache.ts';
import { StepTracker } from './step-tracker.ts';

const PROGRESS_STEPS = 100;

const CACHE = defineService(
  () => new PartitionCache(),
  (cache) => cache.drop(() => true),
);

const TRACKER = defineService(() => new StepTracker());

/** The task on each evaluator of a data set. It lasts as long as its group, and only ever ends by throwing. */
export async function serve(
  task: Task<ToMember, FromMember>,
  steps: Steps,
  { liveGenerations, graceMs }: MemberInput,
): Promise<void> {
  const { signal } = task;
  const cache = await task.service(CACHE);
  cache.drop((generation) => !liveGenerations.includes(generation));
  const tracker = await task.service(TRACKER);
  const group = await task.group(OPERATORS);
  signal.throwIfAborted();

  const end = deferred<never>();
  let over = false;
  const tellDriver = (message: FromMember): void => {
    if (!over) task.sendToDriver(message);
  };
  const load = (share: Share): Promise<void> => {
    const { generation } = share;
    const step = Math.ceil(share.indices.length / PROGRESS_STEPS);
    let loaded = 0;
    const onLoaded = (): void => {
      if (++loaded % step === 0) tellDriver({ type: 'progress', generation, loaded });
    };
    return cache.load(share, steps, onLoaded).then(
      () => tellDriver({ type: 'loaded', generation }),
      (error) => tellDriver({ type: 'loaded', generation, error: recordError(error) }),
    );
  };
  const member = new Member(group, { steps, cache, tracker, graceMs, tellDriver, broken: end.reject });
  signal.addEventListener('abort', () => end.reject(signal.reason));
  task.on('message', (message) => {
    if (isPayloadList(message)) member.broadcast(message).catch(end.reject);
    else if (message.type === 'load') load(message.share).catch(end.reject);
    else cache.drop((other) => other === message.generation);
  });
  await end.promise.finally(() => {
    over = true;
    member.stop();
  });
}
