import { setImmediate as nextTurn } from 'node:timers/promises';
import { ShoalError } from '@shoal/base';
import type { Group } from '@shoal/task';
import { type ErrorRecord, recordError } from '@shoal/wire';
import { type Answer, BATCH_BYTES, readAnswers, readBatch, requireFit, type Span, writeAnswers } from '../batches.ts';
import { CallTable } from '../coordinator/call-table.ts';
import { bytesIn } from '../packing.ts';
import type { Parcel } from '../parcel.ts';
import type { OPERATORS, Steps } from '../protocol.ts';
import { childrenOf, parentOf } from './answer-tree.ts';
import { type Combine, mergeSpans } from './bracketing.ts';
import { Mapper, Mapping } from './mapper.ts';
import type { Shelf } from './shelf.ts';
import { combinerOf } from './user-code.ts';

/** Each batch is used by nobody else, so it needs no copy. A borrowing send also never ends before its bytes have left. */
const BORROW = { borrow: true };

/** A call, until this member and each of its children have had their say. A child's may come before the query. */
interface Tally {
  readonly id: number;
  mapping: Mapping | undefined;
  /** Undefined once the call has been answered as failed. */
  spans: Span[] | undefined;
  missing: number;
}

interface Child {
  readonly taskId: string;
  owed: number;
  heeded: boolean;
}

export interface MemberPorts {
  answerDriver(parcel: Parcel): void;
  broken(error: unknown): void;
}

/** One evaluator's part in the calls of a data set: it maps its partitions and passes its subtree's answers up. */
export class Member {
  private readonly tallies = new CallTable<Tally>();
  private readonly children: Child[];
  private readonly parent: string | undefined;
  private readonly combine: Combine;
  private readonly mapper: Mapper;
  private generation = 0;
  private outbox: Answer[] = [];
  private outboxBytes = 0;
  private flushScheduled = false;
  private stopped = false;

  constructor(
    private readonly group: Group<typeof OPERATORS>,
    private readonly shelf: Shelf,
    steps: Steps,
    private readonly ports: MemberPorts,
  ) {
    const { rank, members } = group;
    this.parent = rank === 0 ? undefined : members[parentOf(rank)];
    this.children = childrenOf(rank, members.length).map((at) => ({ taskId: members[at], owed: 0, heeded: false }));
    this.combine = combinerOf(steps);
    this.mapper = new Mapper(steps, this.combine, {
      done: (id, spans, error) => this.count(id, spans, error),
      paused: () => this.flush(),
    });
    if (rank > 0) this.follow().catch(ports.broken);
  }

  /** For the root. The others get the batch before it starts to compute. */
  async lead(batch: Parcel): Promise<void> {
    if (this.children.length > 0) await this.group.ops.queries.send(batch, BORROW);
    this.start(batch);
  }

  stop(): void {
    this.stopped = true;
    for (const { mapping } of this.tallies.list()) if (mapping) this.mapper.cancel(mapping);
  }

  private async follow(): Promise<void> {
    for (;;) {
      this.start(await this.group.ops.queries.receive());
      // Between threads a receive holds the event loop for a moment, and a `map` that is about to resolve goes first.
      if (this.mapper.busy) await nextTurn();
    }
  }

  private start(batch: Parcel): void {
    if (this.stopped) return;
    const { generation, queries, cancelled } = readBatch(batch);
    if (generation > this.generation) this.shelf.drop((other) => other < generation);
    this.generation = generation;
    const holding = this.shelf.holding(generation);
    for (const { id, query } of queries) {
      const mapping = new Mapping(id, query, holding);
      this.tallyOf(id).mapping = mapping;
      this.mapper.add(mapping);
    }
    for (const id of cancelled) {
      const mapping = this.tallies.get(id)?.mapping;
      if (mapping) this.mapper.cancel(mapping);
    }
    this.mapper.work();
    for (const child of this.children) {
      child.owed += queries.length;
      if (!child.heeded) this.heed(child).catch(this.ports.broken);
    }
  }

  /** Receives only while answers are due, for the same reason that `follow` waits. */
  private async heed(child: Child): Promise<void> {
    child.heeded = true;
    while (child.owed > 0) {
      const answers = readAnswers(await this.group.ops.answers.receive(child.taskId));
      child.owed -= answers.length;
      for (const { id, spans, error } of answers) this.count(id, spans, error);
      this.flush();
    }
    child.heeded = false;
  }

  private tallyOf(id: number): Tally {
    let tally = this.tallies.get(id);
    if (!tally) {
      tally = { id, mapping: undefined, spans: [], missing: this.children.length + 1 };
      this.tallies.add(tally);
    }
    return tally;
  }

  /** A failure goes up at once, without waiting for the others. */
  private count(id: number, spans: Span[] | undefined, error: ErrorRecord | undefined): void {
    const tally = this.tallyOf(id);
    if (--tally.missing === 0) this.tallies.delete(id);
    if (!tally.spans) return;
    if (!spans) {
      tally.spans = undefined;
      this.answer({ id, spans, error });
      return;
    }
    for (const span of spans) tally.spans.push(span);
    if (tally.missing === 0) this.answer(this.merge(id, tally.spans, (tally.mapping as Mapping).holding.total));
  }

  private merge(id: number, spans: Span[], total: number): Answer {
    try {
      const merged = mergeSpans(spans, total, this.combine);
      if (this.parent === undefined) checkResult(merged, total);
      return { id, spans: merged, error: undefined };
    } catch (error) {
      return { id, spans: undefined, error: recordError(error) };
    }
  }

  private answer(answer: Answer): void {
    this.outbox.push(answer);
    if (answer.spans) for (const { value } of answer.spans) this.outboxBytes += bytesIn(value);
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
    else this.group.ops.answers.send(this.parent, writeAnswers(answers), BORROW).catch(this.ports.broken);
  }

  /** Results are refused when too many already wait for the driver. That fails only their calls. */
  private report(answers: readonly Answer[]): void {
    try {
      this.ports.answerDriver(writeAnswers(answers));
    } catch (cause) {
      const error = recordError(cause);
      this.ports.answerDriver(writeAnswers(answers.map(({ id }) => ({ id, spans: undefined, error }))));
    }
  }
}

function checkResult(spans: readonly Span[], total: number): void {
  if (spans.length !== 1 || spans[0].end - spans[0].start !== total) {
    throw new ShoalError('BAD_FRAME', 'the answers do not cover each partition once');
  }
  requireFit('the result', bytesIn(spans[0].value));
}
