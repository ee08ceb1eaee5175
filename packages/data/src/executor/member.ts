import { setImmediate as nextTurn } from 'node:timers/promises';
import { ShoalError } from '@shoal/base';
import type { Group } from '@shoal/task';
import { type ErrorRecord, recordError } from '@shoal/wire';
import { readAnswers, readBatch, writeAnswers } from '../batches.ts';
import type { PayloadList } from '../payload-list.ts';
import {
  type Answer,
  BATCH_BYTES,
  type FromMember,
  type OPERATORS,
  type PartialResult,
  type Steps,
} from '../protocol.ts';
import { QueryTable } from '../query-table.ts';
import { bytesIn, requireFit } from '../values.ts';
import { childrenOf, parentOf } from './answer-tree.ts';
import { mergePartials } from './bracketing.ts';
import { Mapper, MapRun } from './mapper.ts';
import type { PartitionCache } from './partition-cache.ts';
import type { StepTracker } from './step-tracker.ts';

/** Saves a copy. The send resolves only once its bytes have left, so `map` may then take over their memory. */
const BORROWED = { borrow: true };

/** Collects this member's answer to a query and those of its children, which may arrive before the query does. */
interface PendingAnswer {
  readonly id: number;
  run: MapRun | undefined;
  /** Undefined once the query has been answered. */
  partials: PartialResult[] | undefined;
  missing: number;
  /** How many partitions the partial results cover. */
  covered: number;
}

interface Child {
  readonly taskId: string;
  /** A receive is under way while this is above 0. Answers that overtake their queries take it below. */
  answersDue: number;
}

/** What a member works with. The cache and the tracker outlast it. */
export interface MemberSetup {
  readonly steps: Steps;
  readonly cache: PartitionCache;
  readonly tracker: StepTracker;
  readonly graceMs: number;
  tellDriver(message: FromMember): void;
  broken(error: unknown): void;
}

/** One evaluator's part in the calls of a data set: it maps its partitions and passes its subtree's answers up. */
export class Member {
  private readonly pendingAnswers = new QueryTable<PendingAnswer>();
  private readonly children: Child[];
  private readonly parent: string | undefined;
  private readonly mapper: Mapper;
  private generation = 0;
  private outbox: Answer[] = [];
  private outboxBytes = 0;
  private flushScheduled = false;
  private stopped = false;

  constructor(
    private readonly group: Group<typeof OPERATORS>,
    private readonly setup: MemberSetup,
  ) {
    const { rank, members } = group;
    this.parent = rank === 0 ? undefined : members[parentOf(rank)];
    this.children = childrenOf(rank, members.length).map((at) => ({ taskId: members[at], answersDue: 0 }));
    this.mapper = new Mapper(setup.steps, setup.tracker, setup.graceMs, {
      overdue: () => setup.tellDriver({ type: 'overdue' }),
      done: (id, partials, error) => this.collect(id, partials, error),
      paused: () => this.flush(),
    });
    if (rank > 0) this.receiveQueries().catch(setup.broken);
  }

  /** For the root. The others get the batch before it starts to compute. */
  async broadcast(batch: PayloadList): Promise<void> {
    if (this.children.length > 0) await this.group.ops.queries.send(batch, BORROWED);
    this.start(batch);
  }

  stop(): void {
    this.stopped = true;
    for (const { run } of this.pendingAnswers.list()) if (run) this.mapper.cancel(run);
  }

  private async receiveQueries(): Promise<void> {
    for (;;) {
      this.start(await this.group.ops.queries.receive());
      // Between threads a receive spins briefly, which would delay an async `map` that is about to resolve.
      if (this.mapper.busy) await nextTurn();
    }
  }

  private start(batch: PayloadList): void {
    if (this.stopped) return;
    const { generation, queries, cancelled } = readBatch(batch);
    const { cache, steps } = this.setup;
    if (generation > this.generation) cache.drop((other) => other < generation);
    this.generation = generation;
    for (const { id, query, selection } of queries) {
      const run = new MapRun(id, query, cache.share(generation, selection), steps);
      this.pendingAnswer(id).run = run;
      this.mapper.add(run);
    }
    for (const id of cancelled) {
      const run = this.pendingAnswers.get(id)?.run;
      if (run) this.mapper.cancel(run);
    }
    this.mapper.work();
    for (const child of this.children) {
      const isReceiving = child.answersDue > 0;
      child.answersDue += queries.length;
      if (!isReceiving) this.receiveAnswers(child).catch(this.setup.broken);
    }
  }

  /** Receives only while answers are due, since a receive may spin. */
  private async receiveAnswers(child: Child): Promise<void> {
    while (child.answersDue > 0) {
      const answers = readAnswers(await this.group.ops.answers.receive(child.taskId));
      child.answersDue -= answers.length;
      for (const { id, partials, error } of answers) this.collect(id, partials, error);
      this.flush();
    }
  }

  private pendingAnswer(id: number): PendingAnswer {
    let pending = this.pendingAnswers.get(id);
    if (!pending) {
      pending = { id, run: undefined, partials: [], missing: this.children.length + 1, covered: 0 };
      this.pendingAnswers.add(pending);
    }
    return pending;
  }

  /** A failure goes up at once, and so does a whole result: members that hold none of a selection may be busy. */
  private collect(id: number, partials: PartialResult[] | undefined, error: ErrorRecord | undefined): void {
    const pending = this.pendingAnswer(id);
    if (--pending.missing === 0) this.pendingAnswers.delete(id);
    if (!pending.partials) return;
    if (!partials) {
      pending.partials = undefined;
      this.answer({ id, partials, error });
      return;
    }
    for (const partial of partials) {
      pending.partials.push(partial);
      pending.covered += partial.end - partial.start;
    }
    const { run } = pending;
    if (!run || (pending.missing > 0 && pending.covered < run.share.total)) return;
    const answer = this.merge(run, pending.partials);
    pending.partials = undefined;
    this.answer(answer);
  }

  private merge({ id, share: { total }, combine }: MapRun, partials: PartialResult[]): Answer {
    this.setup.tracker.enter(id);
    try {
      const merged = mergePartials(partials, total, combine);
      if (this.parent === undefined) checkResult(merged, total);
      return { id, partials: merged, error: undefined };
    } catch (error) {
      return { id, partials: undefined, error: recordError(error) };
    } finally {
      this.setup.tracker.leave();
    }
  }

  private answer(answer: Answer): void {
    this.outbox.push(answer);
    for (const { value } of answer.partials ?? []) this.outboxBytes += bytesIn(value);
    if (this.outboxBytes >= BATCH_BYTES) this.flush();
    if (this.flushScheduled) return;
    this.flushScheduled = true;
    process.nextTick(() => {
      this.flushScheduled = false;
      this.flush();
    });
  }

  private flush(): void {
    const answers = this.outbox;
    if (answers.length === 0 || this.stopped) return;
    this.outbox = [];
    this.outboxBytes = 0;
    if (this.parent === undefined) this.report(answers);
    else this.group.ops.answers.send(this.parent, writeAnswers(answers), BORROWED).catch(this.setup.broken);
  }

  /** Results are refused when too many already wait for the driver. That fails only their calls. */
  private report(answers: readonly Answer[]): void {
    try {
      this.setup.tellDriver(writeAnswers(answers));
    } catch (cause) {
      const error = recordError(cause);
      this.setup.tellDriver(writeAnswers(answers.map(({ id }) => ({ id, partials: undefined, error }))));
    }
  }
}

function checkResult(partials: readonly PartialResult[], total: number): void {
  if (partials.length !== 1 || partials[0].end - partials[0].start !== total) {
    throw new ShoalError('BAD_FRAME', 'the answers do not cover each partition once');
  }
  requireFit('the result', bytesIn(partials[0].value));
}
