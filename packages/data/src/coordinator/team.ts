import { randomBytes } from 'node:crypto';
import type { ErrorCode, ShoalError } from '@shoal/base';
import { deferred } from '@shoal/base';
import type { DeclaredGroup, Evaluator, LoadContext, SubmittedTask } from '@shoal/driver';
import type { TaskAddress, TaskDefinition } from '@shoal/task';
import { reviveError } from '@shoal/wire';
import { type Answer, type Batch, readAnswers, writeBatch } from '../batches.ts';
import { isParcel } from '../parcel.ts';
import { type FromMember, type MemberInput, OPERATORS, type ToMember } from '../protocol.ts';
import type { Generation } from './generation.ts';

/** A survivor may be in the middle of a long `map`, and killing it would lose its partitions too. */
const ENDLESS_GRACE_MS = 2 ** 31 - 1;

const LOSSES: ReadonlySet<ErrorCode> = new Set([
  'EVALUATOR_FAILED',
  'TASK_CLOSED',
  'MEMBER_FAILED',
  'GROUP_BROKEN',
  'GROUP_ENDED',
] as const);

/** Whether a fresh group, with fresh evaluators if need be, could get past the error. */
export function isLoss(error: unknown): boolean {
  return LOSSES.has((error as ShoalError).code);
}

export interface TeamPorts {
  /** All members hold their share, or one could not load it. */
  held(generation: number, error?: Error): void;
  answered(answers: Answer[]): void;
}

interface Loading {
  readonly loadedByRank: number[];
  waitingFor: number;
}

/** One group over a fixed set of evaluators. It ends with its first loss, and a new one takes its place. */
export class Team {
  private readonly group: DeclaredGroup;
  private readonly tasks: SubmittedTask<unknown, ToMember>[] = [];
  private readonly loadings = new Map<number, Loading>();
  private readonly end = deferred<ShoalError | undefined>();
  private readonly dismissal = new AbortController();

  constructor(
    { groups }: Pick<LoadContext, 'groups'>,
    address: TaskAddress,
    readonly evaluators: readonly Evaluator[],
    input: MemberInput,
    private readonly ports: TeamPorts,
  ) {
    // Random, so that no name is kept from the job.
    const name = `data-set-${randomBytes(4).toString('hex')}`;
    this.group = groups.declare(name, { size: evaluators.length, operators: OPERATORS });
    try {
      for (const [rank, evaluator] of evaluators.entries()) {
        const options = {
          id: `${name}-${rank}`,
          groups: [this.group],
          input,
          onMessage: (message: unknown): void => this.hear(rank, message as FromMember),
        };
        const task = evaluator.submit(address as TaskDefinition<MemberInput, unknown, ToMember>, options);
        this.tasks.push(task);
        task.result.catch((error) => this.disband(error));
      }
    } catch (error) {
      this.disband(error as ShoalError);
    }
  }

  /** Resolves with the first failure, or with nothing if the team was disbanded on purpose. */
  get ended(): Promise<ShoalError | undefined> {
    return this.end.promise;
  }

  /** Resolves once the evaluators that are left can take a new task. */
  async vacated(): Promise<void> {
    await Promise.allSettled(this.tasks.map(({ result }) => result));
  }

  /** Has the members load what they lack of `generation`, unless they were told to before. */
  hold(generation: Generation): void {
    if (this.over || this.loadings.has(generation.number)) return;
    this.loadings.set(generation.number, { loadedByRank: this.tasks.map(() => 0), waitingFor: this.tasks.length });
    try {
      const shares = generation.sharesOf(this.evaluators);
      for (const [rank, task] of this.tasks.entries()) task.send({ type: 'hold', share: shares[rank] });
    } catch (error) {
      this.ports.held(generation.number, error as Error);
    }
  }

  holds({ number }: Generation): boolean {
    return !this.over && this.loadings.get(number)?.waitingFor === 0;
  }

  loadedOf({ number }: Generation): number {
    return this.loadings.get(number)?.loadedByRank.reduce((sum, count) => sum + count, 0) ?? 0;
  }

  /** For a generation that a later one has replaced. Members drop it with the first batch for the later one. */
  forget({ number }: Generation): void {
    this.loadings.delete(number);
  }

  /** For a generation that no call has seen. */
  drop(generation: Generation): void {
    this.forget(generation);
    for (const task of this.tasks) task.send({ type: 'drop', generation: generation.number });
  }

  send(batch: Batch): void {
    this.tasks[0].send(writeBatch(batch));
  }

  disband(error?: ShoalError): void {
    if (this.over) return;
    this.dismissal.abort();
    for (const task of this.tasks) task.close({ graceMs: ENDLESS_GRACE_MS });
    this.group.remove();
    this.end.resolve(error);
  }

  private get over(): boolean {
    return this.dismissal.signal.aborted;
  }

  private hear(rank: number, message: FromMember): void {
    if (this.over) return;
    if (isParcel(message)) this.ports.answered(readAnswers(message));
    else this.track(rank, message);
  }

  private track(rank: number, message: Extract<FromMember, { generation: number }>): void {
    const loading = this.loadings.get(message.generation);
    if (!loading) return;
    if (message.type === 'progress') loading.loadedByRank[rank] = message.loaded;
    else if (message.error) this.ports.held(message.generation, reviveError(message.error));
    else if (--loading.waitingFor === 0) this.ports.held(message.generation);
  }
}
