import { deferred } from '@shoal/base';
import { defineService, type Task } from '@shoal/task';
import { recordError } from '@shoal/wire';
import { isParcel, type Parcel } from '../parcel.ts';
import { type FromMember, type MemberInput, OPERATORS, type Share, type Steps, type ToMember } from '../protocol.ts';
import { Member } from './member.ts';
import { Shelf } from './shelf.ts';

const PROGRESS_STEPS = 100;

const SHELF = defineService(
  () => new Shelf(),
  (shelf) => shelf.drop(() => true),
);

/** The task on each evaluator of a data set. It lasts as long as its group, and only ever ends by throwing. */
export async function serve(task: Task<ToMember, FromMember>, steps: Steps, input: MemberInput): Promise<void> {
  const { signal } = task;
  const shelf = await task.service(SHELF);
  shelf.drop((generation) => !input.generations.includes(generation));
  const group = await task.group(OPERATORS);
  signal.throwIfAborted();

  const end = deferred<never>();
  let over = false;
  const tellDriver = (message: FromMember): void => {
    if (!over) task.sendToDriver(message);
  };
  const hold = (share: Share): Promise<void> => {
    const { generation } = share;
    const step = Math.ceil(share.indices.length / PROGRESS_STEPS);
    let loaded = 0;
    const onLoaded = (): void => {
      if (++loaded % step === 0) tellDriver({ type: 'progress', generation, loaded });
    };
    return shelf.hold(share, steps, onLoaded).then(
      () => tellDriver({ type: 'held', generation }),
      (error) => tellDriver({ type: 'held', generation, error: recordError(error) }),
    );
  };
  const member = new Member(group, shelf, steps, { answerDriver: tellDriver, broken: end.reject });
  const lead = (batch: Parcel): void => void member.lead(batch).catch(end.reject);
  signal.addEventListener('abort', () => end.reject(signal.reason));
  try {
    task.on('message', (message) => {
      if (isParcel(message)) lead(message);
      else if (message.type === 'hold') hold(message.share).catch(end.reject);
      else shelf.drop((other) => other === message.generation);
    });
    await end.promise;
  } finally {
    over = true;
    member.stop();
  }
}
