import { randomBytes } from 'node:crypto';
import { deferred } from '@shoal/base';
import type { DeclaredGroup, Evaluator, LoadContext, SubmittedTask } from '@shoal/driver';
import type { TaskAddress, TaskDefinition } from '@shoal/task';
import { reviveError } from '@shoal/wire';
import { readAnswers, writeBatch } from '../batches.ts';
import { isPayloadList } from '../payload-list.ts';
import { type Answer, type Batch, type FromMember, type MemberInput, OPERATORS, type ToMember } from '../protocol.ts';
import type { Generation } from './generation.ts';

/** A survivor may be in the middle of a long `map`, and killing it would lose its partitions too. */
const ENDLESS_GRACE_MS = 2 ** 31 - 1;

type MemberTask = TaskDefinition<MemberInput, unknown, ToMember, FromMember>;

/** None is called once the attempt has ended. */
export interface AttemptHandlers {
  loaded(generation: Generation): void;
  loadFailed(generation: Generation, error: Error): void;
  answered(answers: readonly Answer[]): void;
  overdue(evaluator: Evaluator): void;
}

interface Load {
  readonly generation: Generation;
  readonly loadedByRank: number[];
  membersLeft: number;
}

/** One group over a fixed set of evaluators. It ends with its first loss, and a new one takes its place. */
export class GroupAttempt {
  private readonly group: DeclaredGroup;
  private readonly tasks: SubmittedTask<unknown, ToMember>[] = [];
  /** The latest. The members load one generation at a time. */
  private lastLoad: Load | undefined;
  private over = false;
  private readonly outcome = deferred<Error | undefined>();
  /** Resolves with the first failure, or with nothing if the attempt was ended on purpose. */
  readonly ended = this.outcome.promise;

  constructor(
    groups: LoadContext['groups'],
    address: TaskAddress,
    readonly evaluators: readonly Evaluator[],
    input: MemberInput,
    private readonly handlers: AttemptHandlers,
  ) {
    // Random, so that it cannot clash with a name of the job's.
    const name = `data-set-${randomBytes(4).toString('hex')}`;
    this.group = groups.declare(name, { size: evaluators.length, operators: OPERATORS });
    try {
      for (const [rank, evaluator] of evaluators.entries()) {
        const onMessage = (message: FromMember): void => this.receive(rank, message);
        const task = evaluator.submit(address as MemberTask, {
          id: `${name}-${rank}`,
          groups: [this.group],
          input,
          onMessage,
        });
        this.tasks.push(task);
        task.result.catch((error) => this.end(error));
      }
    } catch (error) {
      this.end(error as Error);
    }
  }

  /** Resolves once the evaluators that are left can take a new task. */
  async tasksEnded(): Promise<void> {
    await Promise.allSettled(this.tasks.map(({ result }) => result));
  }

  /** Has the members load what they lack of `generation`, unless they were told to before. */
  load(generation: Generation): void {
    if (this.over || this.lastLoad?.generation === generation) return;
    this.lastLoad = { generation, loadedByRank: this.tasks.map(() => 0), membersLeft: this.tasks.length };
    try {
      const shares = generation.sharesOf(this.evaluators);
      for (const [rank, task] of this.tasks.entries()) task.send({ type: 'load', share: shares[rank] });
    } catch (error) {
      this.handlers.loadFailed(generation, error as Error);
    }
  }

  countLoaded(generation: Generation): number {
    if (this.lastLoad?.generation !== generation) return 0;
    return this.lastLoad.loadedByRank.reduce((sum, count) => sum + count, 0);
  }

  /** For a generation that no query has seen. Members drop any other with the first batch for a later one. */
  drop(generation: Generation): void {
    if (this.lastLoad?.generation === generation) this.lastLoad = undefined;
    for (const task of this.tasks) task.send({ type: 'drop', generation: generation.number });
  }

  send(batch: Batch): void {
    this.tasks[0].send(writeBatch(batch));
  }

  end(error?: Error): void {
    if (this.over) return;
    this.over = true;
    for (const task of this.tasks) task.close({ graceMs: ENDLESS_GRACE_MS });
    this.group.remove();
    this.outcome.resolve(error);
  }

  private receive(rank: number, message: FromMember): void {
    const { handlers, lastLoad: load } = this;
    if (this.over) return;
    if (isPayloadList(message)) handlers.answered(readAnswers(message));
    else if (message.type === 'overdue') handlers.overdue(this.evaluators[rank]);
    else if (load?.generation.number !== message.generation) return;
    else if (message.type === 'progress') load.loadedByRank[rank] = message.loaded;
    else if (message.error) handlers.loadFailed(load.generation, reviveError(message.error));
    else if (--load.membersLeft === 0) handlers.loaded(load.generation);
  }
}
